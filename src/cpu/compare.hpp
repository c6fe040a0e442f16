#pragma once

#include "core/difference.hpp"

namespace pixkern::cpu {

void compare(const Comparison& job, Errors* totals);

}  // namespace pixkern::cpu
