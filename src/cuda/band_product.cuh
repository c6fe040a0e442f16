// Exact sums of products of bytes, on tensor cores.
//
// Cut an image row into segments that start 16 samples apart. Along one kernel row, a segment's 16
// sums are its first 32 samples times a banded matrix whose column x is that kernel row moved down
// by x. One instruction multiplies 16 segments by 8 such columns, so two make 256 sums. Longer
// kernel rows take further steps of 32 samples, and wider taps further digits.
#pragma once

#include <cstdint>

#include "cuda/band_plan.hpp"
#include "cuda/ptx.cuh"

namespace pixkern::cuda {

/// The samples of a row that a warp sums at once. A lane has four adjacent ones in each half.
inline constexpr int kStripSamples = 256;
inline constexpr int kHalfStripSamples = kStripSamples / 2;

/// The band's columns 4i and 4i + 1, then 4i + 2 and 4i + 3: the order that gives a lane adjacent sums.
struct Band {
  TapFragment leading;
  TapFragment trailing;
};

struct RowSums {
  /// Sample `index` of this lane's four in one half of the strip.
  __device__ int at(int half, int index) const {
    return (index < 2 ? leading : trailing).values[2 * half + index % 2];
  }

  SumFragment leading;
  SumFragment trailing;
};

__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % kWarpSize); }

/// `line` is in the layout of band_plan.hpp.
__device__ inline Band load_band(const std::uint8_t* line) {
  const int column = lane_index() / 4;
  const auto* words = reinterpret_cast<const unsigned*>(line) + (lane_index() % 4 - column / 2);
  // Bytes 4 to 7 of a word and its predecessor are the word itself; each column further right
  // starts a byte earlier.
  const unsigned leading = 0x7654 - 0x1111 * (column % 2);
  const unsigned trailing = leading - 0x2222;
  return {{{__byte_perm(words[-1], words[0], leading), __byte_perm(words[3], words[4], leading)}},
          {{__byte_perm(words[-1], words[0], trailing), __byte_perm(words[3], words[4], trailing)}}};
}

/// The segments that start at byte `start` of `memory`. kAligned promises a multiple of 4.
template <bool kAligned>
__device__ PixelFragment load_segments(const std::uint8_t* memory, int start) {
  const auto* words =
      reinterpret_cast<const unsigned*>(memory + (kAligned ? start : start & ~3)) + lane_index();
  const auto word = [&](int byte) {
    const unsigned* at = words + byte / 4;
    return kAligned ? at[0] : __funnelshift_r(at[0], at[1], 8 * start);
  };
  return {{word(0), word(kHalfStripSamples), word(16), word(kHalfStripSamples + 16)}};
}

/// Adds one step of one digit to kRows rows of sums. Each image row is loaded once, and stays in a
/// ring of registers until it has met the kernel row that it needs for each of them.
template <bool kAligned, int kRows, class Tile>
__device__ void add_bands(RowSums (&sums)[kRows], const Tile& tile, int first_row, int column,
                          const std::uint8_t* lines, const BandShape& shape) {
  const auto load_row = [&](int row) {
    return load_segments<kAligned>(tile.memory() + column, tile.row_start(first_row + row));
  };
  PixelFragment ring[kRows];
#pragma unroll
  for (int row = 0; row < kRows - 1; ++row) ring[row] = load_row(row);
  for (int turn = 0; turn < shape.rows; turn += kRows) {
#pragma unroll
    for (int slot = 0; slot < kRows; ++slot) {
      const int kernel_row = turn + slot;
      if (kernel_row == shape.rows) return;
      const Band band = load_band(lines + kernel_row * shape.line_bytes());
      ring[(slot + kRows - 1) % kRows] = load_row(kernel_row + kRows - 1);
#pragma unroll
      for (int y = 0; y < kRows; ++y) {
        multiply_add(sums[y].leading, ring[(slot + y) % kRows], band.leading);
        multiply_add(sums[y].trailing, ring[(slot + y) % kRows], band.trailing);
      }
    }
  }
}

/// The warp's sums, from zero, for the windows that start in kRows rows from `first_row` of the tile.
template <bool kAligned, int kRows, class Tile>
__device__ void sum_bands(RowSums (&sums)[kRows], const Tile& tile, int first_row,
                          const std::uint8_t* lines, const BandShape& shape) {
  for (int digit = 0;;) {
    for (int column = 0; column < shape.line_bytes(); column += kBandInputs) {
      add_bands<kAligned>(sums, tile, first_row, column, lines + shape.line(digit, 0) + column, shape);
    }
    if (++digit == shape.digits) return;
    // Horner's rule. A partial sum may wrap; the whole one fits, so it comes out right.
#pragma unroll
    for (RowSums& row : sums) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        row.leading.values[i] = static_cast<int>(256U * row.leading.values[i]);
        row.trailing.values[i] = static_cast<int>(256U * row.trailing.values[i]);
      }
    }
  }
}

}  // namespace pixkern::cuda
