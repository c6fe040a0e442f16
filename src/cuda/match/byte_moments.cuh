// The sums and the sums of squares of a warp's windows, over a tile of bytes, exactly.
//
// A window is the one before it, plus a column, less a column. A lane keeps those differences for
// its eight windows as they slide down, and a prefix sum adds them to the strip's first window.
// Transposing four words gives each column one, which a dot product then takes. Partial sums may
// wrap; the whole ones fit.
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
    unsigned lost_sums[2][4] = {};
    const auto add_rows = [&](int count) {
      Row rows[4] = {};
#pragma unroll
      for (int y = 0; y < 4; ++y) {
        if (y < count) rows[y] = load(bottom_);
      }
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        const int half = i / 4;
        const auto& [a, b, c, d] = rows;
        const auto add = [&](unsigned (&sums)[2][4], unsigned (&squares)[2][4], unsigned column) {
          sums[half][i % 4] = __dp4a(column, kOnes, sums[half][i % 4]);
          squares[half][i % 4] = __dp4a(column, column, squares[half][i % 4]);
        };
        add(sums_, gained_squares_,
            gather_bytes(a.gained[half], b.gained[half], c.gained[half], d.gained[half], i % 4));
        add(lost_sums, all_squares_,
            gather_bytes(a.lost[half], b.lost[half], c.lost[half], d.lost[half], i % 4));
      }
    };
#pragma unroll 1
    for (int y = 0; y < height / 4; ++y) add_rows(4);
    if (height % 4 != 0) add_rows(height % 4);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int half = i / 4;
      if (half * kHalfStripSamples + 4 * lane_index() + i % 4 < width) {
        first_window_[half] |= 0xFFU << 8 * (i % 4);
        first_sum_ += lost_sums[half][i % 4];
        first_squares_ += all_squares_[half][i % 4];
      }
      sums_[half][i % 4] -= lost_sums[half][i % 4];
      all_squares_[half][i % 4] += gained_squares_[half][i % 4];
    }
  }

  __device__ void move_down() {
    const Row entering = load(bottom_);
    const Row leaving = load(top_);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        // Two bytes to add, and two to subtract.
        const unsigned column = gather_bytes(entering.gained[half], leaving.lost[half],
                                             entering.lost[half], leaving.gained[half], i);
        sums_[half][i] = add_signed_products(sums_[half][i], column, 0xFFFF0101);
        gained_squares_[half][i] = __dp4a(column & 0xFFFF, column, gained_squares_[half][i]);
        all_squares_[half][i] = __dp4a(column, column, all_squares_[half][i]);
      }
      if (half == 1 && width_ <= kHalfStripSamples) return;
      const unsigned gain = entering.lost[half] & first_window_[half];
      const unsigned loss = leaving.lost[half] & first_window_[half];
      first_sum_ = add_signed_products(__dp4a(gain, kOnes, first_sum_), loss, ~0U);
      first_squares_ = __dp4a(gain, gain, first_squares_) - __dp4a(loss, loss, 0U);
    }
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
  static constexpr unsigned kOnes = 0x01010101;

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
  unsigned first_window_[2] = {};
  unsigned first_sum_ = 0;
  unsigned first_squares_ = 0;
  unsigned sums_[2][4] = {};
  unsigned gained_squares_[2][4] = {};
  unsigned all_squares_[2][4] = {};
};

}  // namespace pixkern::cuda::match
