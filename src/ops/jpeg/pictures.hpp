// Checks on the pixels that JPEG takes.
#pragma once

#include <string_view>

#include "core/fail.hpp"
#include "core/jpeg/jobs.hpp"
#include "core/view.hpp"
#include "ops/checks.hpp"

namespace pixkern::jpeg {

inline void check_bytes(std::string_view operation, std::string_view role, PixelType type) {
  if (type != PixelType::uint8) {
    fail<Error::Kind::pixel_type>(
        "{}: the {} is {}, and JPEG has 8 bits; scale it to 0..255, and convert it to uint8",
        operation, role, name_of(type));
  }
}

/// Checks that the pictures are grey or RGB.
inline Sampling sampling_of(std::string_view operation, const Format& format, int planes,
                            Subsampling subsampling) {
  check_planes(operation, "image", format.shape, planes);
  check_bytes(operation, "image", format.type);
  const int channels = format.shape.channels * planes;
  if (channels % 2 == 0) {
    fail("{}: the image has {} channels, and JPEG holds no alpha; give it grey or RGB", operation,
         channels);
  }
  if (channels == 1 || subsampling == Subsampling::grey) return {1, 1, 1};
  return {3, subsampling == Subsampling::yuv444 ? 1 : 2,
          subsampling == Subsampling::yuv420 ? 2 : 1};
}

}  // namespace pixkern::jpeg
