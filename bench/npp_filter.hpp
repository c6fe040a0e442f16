// NPP's filters on the default stream. All replicate borders, and take 1, 3 or 4 channels.
#pragma once

#include <vector>

#include "cases.hpp"

namespace pixkern::bench {

/// nppiFilterBorder: a convolution that truncates.
Call npp_filter(const std::vector<std::vector<double>>& taps, const Kernel& kernel, PixelType type);

/// nppiFilterBilateralGaussBorder: square and channelwise. It lacks int16, and four channels.
Call npp_bilateral(double sigma_space, double sigma_range, int radius, PixelType type);

/// Every way that NPP has to do the case. The first computes what pixkern does, most nearly.
std::vector<Call> npp_calls(const Case& test);

}  // namespace pixkern::bench
