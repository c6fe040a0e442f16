// Taps arranged for the tensor cores, which multiply signed bytes.
//
// Each tap is split into base-256 digits from -128 to 127. For each digit, most significant first,
// each kernel row becomes a line of bytes, with zeros between the taps where the image has several
// channels. A line ends in at least 15 zeros and follows as many, so its 16 shifts, the columns of
// its band, can be read straight from it.
#pragma once

#include <cstdint>
#include <vector>

#include "core/correlation.hpp"

namespace pixkern::cuda {

/// The outputs of one band, and the unit of a line's length.
inline constexpr int kBandOutputs = 16;

struct BandShape {
  /// Each line starts with `leading_zeros`, for windows that are read from that much earlier.
  explicit BandShape(const Correlation& job, int leading_zeros = 0);

  PIXKERN_PORTABLE int line(int digit, int row) const {
    return kBandOutputs + (digit * rows + row) * line_bytes;
  }
  PIXKERN_PORTABLE int bytes() const { return line(digits, 0); }

  int digits = 1;
  int rows;
  int lead;
  /// From a line's start to its last tap.
  int span;
  int line_bytes;
};

std::vector<std::int8_t> band_lines(const Correlation& job, const BandShape& shape);

}  // namespace pixkern::cuda
