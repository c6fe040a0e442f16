// NPP's template matching on the default stream.
#pragma once

#include <vector>

#include "cases.hpp"

namespace pixkern::bench {

/// Every way that NPP has to the valid zncc or nssd, the plain one first. The calls borrow the
/// template, which is on the GPU. In colour NPP makes a map for each channel, so those calls leave
/// their output alone.
std::vector<Call> npp_matches(const Format& image, const ConstView& pattern, Score score);

}  // namespace pixkern::bench
