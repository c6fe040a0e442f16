// From Python's values to the library's, with errors that name the argument.
#pragma once

#include <fmt/format.h>
#include <nanobind/nanobind.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <pixkern/pixkern.hpp>

namespace pixkern::python {

namespace nb = nanobind;

template <class... Values>
[[noreturn]] void fail_value(fmt::format_string<Values...> message, Values&&... values) {
  throw nb::value_error(fmt::format(message, std::forward<Values>(values)...).c_str());
}

template <class... Values>
[[noreturn]] void fail_type(fmt::format_string<Values...> message, Values&&... values) {
  throw nb::type_error(fmt::format(message, std::forward<Values>(values)...).c_str());
}

/// Starts the message of those failures with the operation, as the library's own do.
auto naming(std::string_view operation, auto work) {
  try {
    return work();
  } catch (const nb::builtin_exception& error) {
    throw nb::builtin_exception(error.type(),
                                fmt::format("{}: {}", operation, error.what()).c_str());
  }
}

/// Python's str(value).
std::string shown(nb::handle value);
/// Such as "border is 'edge'", cut short if the value is long.
std::string describe(std::string_view name, nb::handle value);

double number(std::string_view name, nb::handle value);
int whole_number(std::string_view name, nb::handle value);
bool flag(std::string_view name, nb::handle value);
/// Valid as long as `value`.
std::string_view text(std::string_view name, nb::handle value);

template <class Value, std::size_t kCount>
std::string listed(const Named<Value> (&names)[kCount]) {
  std::string all;
  for (const auto& [word, value] : names)
    all += fmt::format("{}'{}'", all.empty() ? "" : ", ", word);
  return all;
}

template <class Value, std::size_t kCount>
Value choice(std::string_view name, nb::handle value, const Named<Value> (&names)[kCount]) {
  if (!nb::isinstance<nb::str>(value))
    fail_type("{}; use one of {}", describe(name, value), listed(names));
  const std::string_view given = text(name, value);
  for (const auto& [word, meaning] : names) {
    if (word == given) return meaning;
  }
  fail_value("{}; use one of {}", describe(name, value), listed(names));
}

}  // namespace pixkern::python
