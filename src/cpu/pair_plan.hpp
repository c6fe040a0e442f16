// Taps arranged for RowKernels::sum_products.
//
// Input rows are paired (0, 1), (2, 3), ... from the top of the window. The upper output row takes
// the taps of the same rows; the lower one, whose window starts a row later, those of
// (-1, 0), (1, 2), ...
#pragma once

#include <cstddef>
#include <vector>

#include "core/correlation.hpp"
#include "cpu/row_kernels.hpp"

namespace pixkern::cpu {

struct PairTaps {
  int pair_row;
  int sample_offset;
  Pair upper;
  Pair lower;
};

struct PairPlan {
  /// The whole kernel, or for Algorithm::separable its column.
  PairPlan(const Correlation& job, Algorithm algorithm);

  static int pair_rows(int kernel_height) { return kernel_height / 2 + 1; }

  /// Zeros are left out, and taps beyond 16 bits take several entries.
  std::vector<PairTaps> taps;
  /// Cuts `taps` into runs whose sums fit in 32 bits.
  std::vector<std::size_t> run_ends;
};

}  // namespace pixkern::cpu
