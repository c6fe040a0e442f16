#pragma once

#include "core/bilateral.hpp"

namespace pixkern::cpu {

bool try_bilateral(const Bilateral& job, Weighing weighing);

}  // namespace pixkern::cpu
