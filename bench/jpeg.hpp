#pragma once

#include "cases.hpp"

namespace pixkern::bench {

struct JpegCase {
  /// Such as "jpeg:encode:q90:420/3840x2160x3".
  std::string name() const;

  /// dct, idct, roundtrip, psnr, encode (into the caller's buffer) or vector (encode, returning
  /// one).
  std::string operation;
  Shape shape;
  jpeg::EncodeOptions options = {};
  /// The views are crops that start this many pixels into their rows.
  int offset = 0;
};

std::vector<JpegCase> fixed_jpeg_cases();
std::vector<JpegCase> drawn_jpeg_cases(std::uint32_t seed);

/// Each is timed beside a copy that moves as many bytes, and the encoder on a GPU beside nvJPEG.
void register_jpeg(const std::vector<JpegCase>& cases, const ConstView& photo, Device device);

}  // namespace pixkern::bench
