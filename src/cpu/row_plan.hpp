// A job's taps, arranged for the vector loops.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "core/correlation.hpp"
#include "core/fixed_point.hpp"
#include "cpu/row_kernels.hpp"
#include "cpu/row_sink.hpp"

namespace pixkern::cpu {

/// A Product before its row of the ring is known.
template <class Sum>
struct ProductTaps {
  int ring_row;
  int sample_offset;
  Sum upper;
  Sum lower;
};

template <class Sum>
struct RowPlan {
  /// Fills `placed` with the products, where `row_of(ring_row)` has the samples.
  Products<Sum> place(auto row_of, std::span<Product<Sum>> placed) const {
    std::ranges::transform(products, placed.begin(), [&](const ProductTaps<Sum>& taps) {
      return Product<Sum>{row_of(taps.ring_row) + taps.sample_offset, taps.upper, taps.lower};
    });
    return {placed, one_sided, start};
  }

  Ending<Sum> ending;

  /// The input rows in each row of the ring: 1, 2 or 4. Pairs are (0, 1), (2, 3), ... from the top
  /// of the window, and a quad is such a pair after the one before it. The upper output row takes
  /// the taps of the same rows; the lower one, whose window starts a row later, those of (-1, 0),
  /// (1, 2), ...
  int depth = 1;
  int ring_rows = 0;
  /// The whole kernel, or the column of a separable one.
  std::vector<ProductTaps<Sum>> products = {};
  int one_sided = 0;
  Sum start = 0;

  /// A separable kernel's row, which is applied to those sums.
  std::vector<Sum> row = {};
  /// Whether it, and the sums once shifted, are in pairs too.
  bool pairs_sums = false;
  int shift = 0;
  Sum row_start = 0;
};

/// For Algorithm::dense, separable and two_passes.
template <class Sum>
RowPlan<Sum> plain_plan(const Correlation& job, Algorithm algorithm);

/// Whether this processor packs four rows to a lane under such whole taps, rather than two.
bool takes_quads(PixelType pixels, double lowest_tap, double highest_tap);

/// For the packed algorithms.
std::optional<RowPlan<Packed>> packed_plan(const Correlation& job, Algorithm algorithm);
/// For the plain sums of one channel, modulo 2^32. The taps are in row order.
RowPlan<Packed> packed_plan(PixelType pixels, const WholeTaps& taps, int height);

}  // namespace pixkern::cpu
