// Correlation of one tile, in one pass over memory.
//
// A tile is narrow enough for its rows to stay in cache. The filter walks down two rows at a time
// over a ring of input rows. A separable kernel sends only its column over the ring, and applies
// its row to the result.
#pragma once

#include <array>
#include <type_traits>

#include "cpu/row_kernels.hpp"
#include "cpu/row_plan.hpp"
#include "cpu/row_ring.hpp"
#include "cpu/row_sink.hpp"
#include "cpu/row_source.hpp"
#include "cpu/tiles.hpp"

namespace pixkern::cpu {

template <class Sum>
class TileFilter {
 public:
  TileFilter(const Correlation& job, const RowPlan<Sum>& plan, const Tile& tile)
      : job_(job), plan_(plan), tile_(tile) {}

  void run() {
    for (int y = 0; y < tile_.rows; y += 2) {
      ring_.advance(source_, sums_[0], sums_[1]);
      const std::array upcoming = {source_.upcoming(ring_.next_y()), sink_.upcoming(y + 2),
                                   source_.upcoming(ring_.next_y() + 1), sink_.upcoming(y + 3)};
      if (plan_.row.empty()) {
        ring_.sum(sink_.outlet(upcoming), sink_.target(y, sums_[0]), sink_.target(y + 1, sums_[1]));
        sink_.finish(y, sums_[0]);
        sink_.finish(y + 1, sums_[1]);
      } else {
        ring_.sum({source_.samples}, sums_[0], sums_[1]);
        filter_row(y, sums_[0], std::span(upcoming).first(2));
        if (y + 1 < tile_.rows) filter_row(y + 1, sums_[1], std::span(upcoming).last(2));
      }
    }
  }

 private:
  /// Makes output row `y`. May overwrite `column_sums`, and the third row of `sums_`.
  void filter_row(int y, Sum* column_sums, std::span<const Upcoming> upcoming) {
    const int channels = job_.input.shape.channels;
    const bool pairs = plan_.pairs_sums;
    if constexpr (std::is_same_v<Sum, Packed>) {
      if (pairs)
        kernels_.pairs.pair_sums(column_sums, plan_.shift, channels, source_.samples, sums_[2]);
    }
    Sum* to = pairs ? column_sums : sums_[2];
    multipliers<Sum>(kernels_, pairs ? 2 : 1)
        .filter_row(pairs ? sums_[2] : column_sums, plan_.row, pairs ? 2 * channels : channels,
                    plan_.row_start, sink_.outlet(upcoming), sink_.target(y, to));
    sink_.finish(y, to);
  }

  const Correlation& job_;
  const RowPlan<Sum>& plan_;
  const Tile tile_;
  const RowKernels& kernels_ = row_kernels();
  const RowSource source_{job_, tile_};
  const RowSink<Sum> sink_{job_, tile_, plan_.ending};
  RowRing<Sum> ring_{plan_, job_.input.type, source_.samples};
  Rows<Sum> sums_{3, source_.readable_samples};
};

}  // namespace pixkern::cpu
