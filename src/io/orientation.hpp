// EXIF orientation: cameras store pixels as the sensor lay, and a tag that says which way is up.
#pragma once

#include <cstdint>
#include <span>

#include <pixkern/image.hpp>

namespace pixkern::io {

/// 1 to 8, from EXIF data that starts at its TIFF header; 1 where that is absent or broken.
int exif_orientation(std::span<const std::uint8_t> exif);

Image turn_upright(Image stored, int orientation);

}  // namespace pixkern::io
