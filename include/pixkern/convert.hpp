// Between grey and colour, and between depths, for real host pixels.
//
// Of 2 or 4 channels the last is alpha.
#pragma once

#include <pixkern/image.hpp>

namespace pixkern {

/// Colour becomes grey as its BT.601 luma, and grey becomes colour by repetition. Alpha is kept or
/// dropped, but never made up. Each sample is multiplied by `gain`, such as 257 from 8 bits to 16,
/// and then rounded and saturated.
Image convert_pixels(ConstView image, int channels, PixelType dtype, double gain = 1);

/// Whether red, green and blue are equal wherever alpha is not 0.
bool is_grey(ConstView image);

}  // namespace pixkern
