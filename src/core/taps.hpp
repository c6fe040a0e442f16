// Integer taps in the forms that back ends use.
#pragma once

#include <cstdint>
#include <vector>

#include <pixkern/kernel.hpp>

namespace pixkern {

/// Either `dense`, or the factors `row` and `column`, which are found wherever they exist.
struct Taps {
  static Taps from_dense(int width, int height, std::vector<std::int32_t> dense);
  static Taps from_factors(std::vector<std::int32_t> row, std::vector<std::int32_t> column);

  bool separable() const { return dense.empty(); }

  std::int64_t at(int x, int y) const {
    return separable() ? std::int64_t{row[x]} * column[y] : dense[y * width + x];
  }

  /// Turned by 180 degrees.
  Taps flipped() const;
  Taps negated() const;

  int width = 0;
  int height = 0;
  std::vector<std::int32_t> dense;
  std::vector<std::int32_t> row;
  std::vector<std::int32_t> column;

  std::int64_t sum = 0;
  /// The sum of the magnitudes, which bounds every partial sum of every pass.
  std::int64_t weight = 0;
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};

/// A Kernel, with any sign of its scale moved into the taps.
struct AnalysedKernel {
  Taps taps;
  Taps flipped_taps;
  Anchor anchor;
  std::int64_t divisor;
  double scale;
};

}  // namespace pixkern
