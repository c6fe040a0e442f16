#pragma once

#include <fmt/format.h>

#include <utility>

#include <pixkern/error.hpp>

namespace pixkern {

template <Error::Kind kKind = Error::Kind::argument, class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> message, Values&&... values) {
  throw Error(kKind, fmt::format(message, std::forward<Values>(values)...));
}

}  // namespace pixkern
