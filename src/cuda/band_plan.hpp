// Taps arranged for the tensor cores, which multiply signed bytes.
//
// Each tap is split into base-256 digits from -128 to 127. For each digit, each kernel row becomes
// a line of bytes, with zeros between the taps where the image has several channels. A line ends in
// at least 15 zeros and follows as many, so any 16 shifts of it, the columns of its band, can be
// read straight from it.
#pragma once

#include <cstdint>
#include <vector>

#include "core/correlation.hpp"

namespace pixkern::cuda {

/// The outputs and the inputs of one band.
inline constexpr int kBandOutputs = 16;
inline constexpr int kBandInputs = 32;

struct BandShape {
  explicit BandShape(const Correlation& job);

  PIXKERN_PORTABLE int line_bytes() const { return steps * kBandInputs; }
  /// Where a line starts. Digit 0 is the most significant.
  PIXKERN_PORTABLE int line(int digit, int row) const {
    return kBandOutputs + (digit * rows + row) * line_bytes();
  }
  PIXKERN_PORTABLE int bytes() const { return line(digits, 0); }
  int bands() const { return digits * rows * steps; }

  int digits = 1;
  int rows;
  /// The bands, side by side, that a line needs.
  int steps;
};

std::vector<std::int8_t> band_lines(const Correlation& job, const BandShape& shape);

}  // namespace pixkern::cuda
