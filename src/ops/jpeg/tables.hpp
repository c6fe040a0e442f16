#pragma once

#include <string_view>

#include "core/jpeg/jobs.hpp"

namespace pixkern::jpeg {

Steps steps_of(const QuantTable& table);

/// Checks the quality too.
Quantisation quantisation_of(std::string_view operation, const Quality& quality,
                             std::int64_t pictures);

}  // namespace pixkern::jpeg
