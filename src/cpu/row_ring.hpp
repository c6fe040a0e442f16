// The correlation engine's walk down a tile: two rows of sums at a time, over a ring of input rows.
#pragma once

#include <type_traits>
#include <vector>

#include "cpu/row_kernels.hpp"
#include "cpu/row_plan.hpp"
#include "cpu/tiles.hpp"

namespace pixkern::cpu {

/// Those for lanes that each hold `depth` samples.
template <class Sum>
const Multipliers<Sum>& multipliers(const RowKernels& kernels, [[maybe_unused]] int depth) {
  if constexpr (std::is_same_v<Sum, Packed>) {
    if (depth == 2) return kernels.pairs;
    if (depth == 4) return kernels.quads;
  }
  return kernels.of<Sum>();
}

template <class Sum>
class RowRing {
 public:
  /// Input rows have so many samples of that type.
  RowRing(const RowPlan<Sum>& plan, PixelType type, int samples)
      : plan_(plan), type_(type), samples_(samples) {}

  /// Moves to the first two output rows, or to the next two. `source.row(y, buffer)` gives an input
  /// row, and may fill either of the buffers for it.
  void advance(const auto& source, Sum* buffer, Sum* other_buffer) {
    const int new_rows = next_y_ == 0 ? plan_.ring_rows : plan_.depth > 1 ? 1 : 2;
    for (int index = 0; index < new_rows; ++index) replace_oldest(source, buffer, other_buffer);
  }

  void sum(const Outlet& outlet, void* upper, void* lower) {
    const auto row_of = [&](int ring_row) {
      const int slot = oldest_ + ring_row;
      return rows_[slot < plan_.ring_rows ? slot : slot - plan_.ring_rows];
    };
    multipliers<Sum>(kernels_, plan_.depth)
        .sum_products(plan_.place(row_of, products_), outlet, upper, lower);
  }

  /// The first input row that it has yet to ask for.
  int next_y() const { return next_y_; }

 private:
  void replace_oldest(const auto& source, Sum* buffer, [[maybe_unused]] Sum* other_buffer) {
    [[maybe_unused]] const Sum* newest = memory_[(oldest_ > 0 ? oldest_ : plan_.ring_rows) - 1];
    Sum* to = memory_[oldest_];
    [[maybe_unused]] const Sum*& row = rows_[oldest_] = to;
    if (++oldest_ == plan_.ring_rows) oldest_ = 0;
    if constexpr (std::is_same_v<Sum, float>) {
      if (type_ == PixelType::float32) {
        row = static_cast<const Sum*>(source.row(next_y_++, to));
        return;
      }
    }
    const void* upper = source.row(next_y_++, buffer);
    if constexpr (std::is_same_v<Sum, Packed>) {
      if (plan_.depth > 1) {
        const void* lower = source.row(next_y_++, other_buffer);
        plan_.depth == 2 ? kernels_.pairs.pair_rows(type_, upper, lower, samples_, to)
                         : kernels_.quads.push_rows(newest, upper, lower, samples_, to);
        return;
      }
    }
    kernels_.of<Sum>().widen(type_, upper, samples_, to);
  }

  const RowPlan<Sum>& plan_;
  const PixelType type_;
  const int samples_;
  const RowKernels& kernels_ = row_kernels();
  int next_y_ = 0;
  int oldest_ = 0;
  /// Rows of floats may stay in the image.
  std::vector<const Sum*> rows_ = std::vector<const Sum*>(plan_.ring_rows);
  Rows<Sum> memory_{plan_.ring_rows, samples_ + kernels_.block};
  std::vector<Product<Sum>> products_{plan_.products.size()};
};

}  // namespace pixkern::cpu
