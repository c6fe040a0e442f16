// One checked filtering job, as a back end receives it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <pixkern/filter.hpp>

#include "core/border.hpp"
#include "core/rounding.hpp"
#include "core/taps.hpp"

namespace pixkern {

enum class Algorithm {
  dense,      // Every tap times every sample.
  separable,  // A pass for each factor.
  banded,     // Matrix products on tensor cores.
};

/// output[y,x] = sum taps.at(i, j) * input[top + y + j, left + x + i] / divisor
///
/// Flipping, the anchor and the extent have all become `taps`, `left` and `top`. The views do not
/// overlap, and coordinates fit in an int.
struct Correlation {
  ConstView input;
  View output;
  const Taps& taps;
  int left;
  int top;
  Border border;
  std::uint8_t fill;
  std::int64_t divisor;
  Rounding rounding;
  const Stream& stream;

  Axis x_axis() const { return {static_cast<int>(input.shape.width), border}; }
  Axis y_axis() const { return {static_cast<int>(input.shape.height), border}; }

  /// A bound on the magnitude of every sum.
  std::int64_t largest_sum() const { return kHighest<std::uint8_t> * taps.weight; }

  /// Whether 32 bits hold every sum and its division. 64 always do.
  bool is_narrow() const { return Divider<std::int32_t>::covers(largest_sum(), divisor); }

  /// Those that every back end has. Products of two factors can be too large for dense.
  std::vector<Algorithm> general_algorithms() const {
    std::vector<Algorithm> all;
    if (std::max(-taps.lowest, taps.highest) <= Kernel::kMaxTap) all.push_back(Algorithm::dense);
    if (taps.separable()) all.push_back(Algorithm::separable);
    return all;
  }

  /// The samples from a kernel row's first tap to its last.
  int span() const { return (taps.width - 1) * input.shape.channels + 1; }
};

}  // namespace pixkern
