// The sums and the sums of squares of a warp's windows, over a tile of bytes, exactly.
//
// A window is the one before it, plus a column, less a column. A lane keeps those differences for
// its eight windows as they slide down, and a prefix sum adds them to the strip's first window. A
// column's two rows from either side make one word, which one dot product then takes. Partial sums
// may wrap; the whole ones fit.
#pragma once

#include "cuda/band_product.cuh"

namespace pixkern::cuda::match {

/// A lane's four adjacent windows in each half of a strip.
struct RowMoments {
  int sums[2][4];
  int squares[2][4];
};

class ByteMoments {
 public:
  /// `address` is that of this lane's first window, on a word. It is at most a strip wide.
  __device__ ByteMoments(unsigned address, int pitch, int width, int height)
      : top_(address), bottom_(address), pitch_(pitch), width_(width) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int bytes = min(max(width - half * kHalfStripSamples - 4 * lane_index(), 0), 4);
      first_window_[half] = __funnelshift_lc(~0U, 0, 8 * bytes);
    }
#pragma unroll 1
    for (int left = height; left > 0; left -= 2) {
      const Row upper = load(bottom_);
      const Row lower = left > 1 ? load(bottom_) : Row{};
      add<true>(upper, lower);
    }
  }

  __device__ void move_down() {
    const Row entering = load(bottom_);
    add<false>(entering, load(top_));
  }

  __device__ RowMoments row() const {
    RowMoments moments;
    unsigned sum = warp_sum(first_sum_);
    unsigned squares = warp_sum(first_squares_);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      unsigned square_steps[4];
#pragma unroll
      for (int i = 0; i < 4; ++i)
        square_steps[i] = 2 * gained_squares_[half][i] - all_squares_[half][i];
      accumulate(sums_[half], sum, moments.sums[half]);
      accumulate(square_steps, squares, moments.squares[half]);
    }
    return moments;
  }

 private:
  /// The bytes at the start of a lane's windows, and just past their end.
  struct Row {
    unsigned lost[2];
    unsigned gained[2];
  };

  __device__ Row load(unsigned& address) const {
    Row row;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      row.lost[half] = load_shared(address + half * kHalfStripSamples);
      row.gained[half] = load_shared_unaligned(address + width_, half * kHalfStripSamples / 4);
    }
    address += pitch_;
    return row;
  }

  /// Adds the first row, and adds or subtracts the second.
  template <bool kAddsBoth>
  __device__ void add(const Row& first, const Row& second) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const unsigned plus = kAddsBoth ? second.gained[half] : second.lost[half];
      const unsigned minus = kAddsBoth ? second.lost[half] : second.gained[half];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const unsigned selector = i < 2 ? 0x5140 : 0x7362;
        const unsigned gains = __byte_perm(first.gained[half], plus, selector);
        const unsigned losses = __byte_perm(first.lost[half], minus, selector);
        const unsigned column = __byte_perm(gains, losses, i % 2 == 0 ? 0x5410 : 0x7632);
        sums_[half][i] = add_signed_products(sums_[half][i], column, 0xFFFF0101);
        gained_squares_[half][i] = __dp4a(column & 0xFFFF, column, gained_squares_[half][i]);
        all_squares_[half][i] = __dp4a(column, column, all_squares_[half][i]);
      }
      if (half == 1 && width_ <= kHalfStripSamples) return;
      const unsigned upper = first.lost[half] & first_window_[half];
      const unsigned lower = second.lost[half] & first_window_[half];
      first_sum_ = add_signed_products(__dp4a(upper, 0x01010101U, first_sum_), lower,
                                       kAddsBoth ? 0x01010101 : ~0U);
      const unsigned second_squares = __dp4a(lower, lower, 0U);
      first_squares_ = __dp4a(upper, upper, first_squares_);
      first_squares_ += kAddsBoth ? second_squares : -second_squares;
    }
  }

  /// Moves `start` on from this half's first window to the next half's.
  __device__ static void accumulate(const unsigned (&steps)[4], unsigned& start,
                                    int (&windows)[4]) {
    const unsigned own = steps[0] + steps[1] + steps[2] + steps[3];
    const unsigned through = start + warp_prefix(own);
    unsigned window = through - own;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      windows[i] = static_cast<int>(window);
      window += steps[i];
    }
    start += warp_sum(own);
  }

  unsigned top_;
  unsigned bottom_;
  int pitch_;
  int width_;
  /// Masks this lane's bytes.
  unsigned first_window_[2];
  unsigned first_sum_ = 0;
  unsigned first_squares_ = 0;
  unsigned sums_[2][4] = {};
  unsigned gained_squares_[2][4] = {};
  unsigned all_squares_[2][4] = {};
};

}  // namespace pixkern::cuda::match
