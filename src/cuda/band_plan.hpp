// Taps arranged for the tensor cores, which multiply signed bytes.
//
// Each tap is split into base-256 digits from -128 to 127. For each digit, most significant first,
// each kernel row becomes a line of bytes, with zeros between the taps where the image has several
// channels. A line ends in at least 15 zeros and follows as many, so its 16 shifts, the columns of
// its band, can be read straight from it.
#pragma once

#include <cstdint>
#include <vector>

#include "core/fixed_point.hpp"

namespace pixkern::cuda {

/// The outputs of one band, and the unit of a line's length.
inline constexpr int kBandOutputs = 16;

/// The samples of a row that the tensor-core kernels take at once.
inline constexpr int kStripSamples = 256;

/// The largest taps of one to four digits.
inline constexpr std::initializer_list<double> kDigitLimits = {0x7F, 0x7F7F, 0x7F7F7F, 0x7F7F7F7F};

int digit_count(std::int64_t lowest, std::int64_t highest);
int digit_count(const WholeTaps& taps);

/// The bytes of the result are the tap's digits, the lowest first.
constexpr std::uint32_t digits_of(std::int32_t tap) { return (tap + 0x80808080U) ^ 0x80808080U; }

struct BandShape {
  /// Each line starts with `leading_zeros`, for windows that are read from that much earlier.
  BandShape(int kernel_span, int kernel_rows, int tap_digits, int leading_zeros = 0)
      : digits(tap_digits),
        rows(kernel_rows),
        lead(leading_zeros),
        span(lead + kernel_span),
        line_bytes(round_up(span + kBandOutputs - 1, kBandOutputs)) {}
  BandShape(const Correlation& job, int tap_digits, int leading_zeros = 0)
      : BandShape(job.span(), job.taps.height, tap_digits, leading_zeros) {}

  PIXKERN_PORTABLE int line(int digit, int row) const {
    return kBandOutputs + (digit * rows + row) * line_bytes;
  }
  PIXKERN_PORTABLE int bytes() const { return line(digits, 0); }

  int digits;
  int rows;
  int lead;
  /// From a line's start to its last tap.
  int span;
  int line_bytes;
};

std::vector<std::int8_t> band_lines(const WholeTaps& taps, int channels, const BandShape& shape);

}  // namespace pixkern::cuda
