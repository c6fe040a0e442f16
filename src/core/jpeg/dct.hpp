// The 8x8 transform in libjpeg's accurate integer form, for the host and the device.
//
// With R(x, n) = (x + 2^(n-1)) >> n, and M a matrix of cosines scaled by 8192 sqrt(2),
//
//   forward:  F = R(M R((B - 128) M^T, 11), 15),   c = F / 8q, with halves away from zero
//   inverse:  B = clamp(R(R(M^T (c q), 11) M, 18) + 128)
//
// Even rows of M are symmetric and odd ones antisymmetric, so a line takes 20 products.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/portable.hpp"

namespace pixkern::jpeg {

inline constexpr int kBlockSide = 8;
inline constexpr int kBlockArea = 64;

/// Blocks side by side, in natural order. A GPU thread has one, and the CPU one in each lane.
template <int kLanes, class Value = std::int32_t>
struct Blocks {
  Value at[kBlockArea][kLanes];
};

namespace dct {

/// A row or column of one block. Sums are unsigned, so that partial ones may wrap.
template <int kShift, int kStep, class Value>
struct Line {
  using Sum = std::make_unsigned_t<Value>;
  static constexpr Sum kHalf = Sum{1} << (kShift - 1);

  PIXKERN_PORTABLE Sum operator[](std::ptrdiff_t i) const { return first[i * kStep]; }
  PIXKERN_PORTABLE void put(std::ptrdiff_t i, Sum sum) const {
    first[i * kStep] = static_cast<Value>(sum) >> kShift;
  }

  /// The left half of rows 1, 3, 5 and 7 of M. It is its own transpose.
  PIXKERN_PORTABLE static Sum odd_product(int row, const Sum (&x)[4], Sum start) {
    constexpr int kOdd[4][4] = {{11363, 9633, 6437, 2260},
                                {9633, -2259, -11362, -6436},
                                {6437, -11362, 2261, 9633},
                                {2260, -6436, 9633, -11363}};
    PIXKERN_UNROLL
    for (int i = 0; i < 4; ++i) start += kOdd[row][i] * x[i];
    return start;
  }

  /// Likewise the first two columns of rows 2 and 6.
  PIXKERN_PORTABLE static Sum even_product(int row, Sum a, Sum b) {
    return row == 0 ? 10703 * a + 4433 * b : 4433 * a - 10704 * b;
  }

  PIXKERN_PORTABLE void forward() const {
    const Line& x = *this;
    const Sum sums[4] = {x[0] + x[7], x[1] + x[6], x[2] + x[5], x[3] + x[4]};
    const Sum differences[4] = {x[0] - x[7], x[1] - x[6], x[2] - x[5], x[3] - x[4]};
    const Sum outer = sums[0] + sums[3];
    const Sum inner = sums[1] + sums[2];
    put(0, 8192 * (outer + inner) + kHalf);
    put(4, 8192 * (outer - inner) + kHalf);
    put(2, even_product(0, sums[0] - sums[3], sums[1] - sums[2]) + kHalf);
    put(6, even_product(1, sums[0] - sums[3], sums[1] - sums[2]) + kHalf);
    PIXKERN_UNROLL
    for (int row = 0; row < 4; ++row) put(2 * row + 1, odd_product(row, differences, kHalf));
  }

  PIXKERN_PORTABLE void inverse(Sum level) const {
    const Line& x = *this;
    const Sum outer = 8192 * (x[0] + x[4]) + kHalf + (level << kShift);
    const Sum inner = 8192 * (x[0] - x[4]) + kHalf + (level << kShift);
    const Sum wide = even_product(0, x[2], x[6]);
    const Sum narrow = even_product(1, x[2], x[6]);
    const Sum even[4] = {outer + wide, inner + narrow, inner - narrow, outer - wide};
    const Sum odd[4] = {x[1], x[3], x[5], x[7]};
    PIXKERN_UNROLL
    for (int i = 0; i < 4; ++i) {
      const Sum part = odd_product(i, odd, 0);
      put(i, even[i] + part);
      put(7 - i, even[i] - part);
    }
  }

  Value* first;
};

/// Calls `visit` with each row of each block, or with each column.
template <bool kRows, int kShift, int kLanes, class Value, class Visit>
PIXKERN_PORTABLE void for_each_line(Blocks<kLanes, Value>& blocks, Visit visit) {
  constexpr int kStep = kRows ? 1 : kBlockSide;
  auto* values = reinterpret_cast<Value*>(&blocks);
  PIXKERN_UNROLL
  for (int line = 0; line < kBlockSide; ++line, values += kBlockSide / kStep * kLanes) {
    for (int lane = 0; lane < kLanes; ++lane)
      visit(Line<kShift, kStep * kLanes, Value>{values + lane});
  }
}

}  // namespace dct

/// From pixels to F.
template <int kLanes>
PIXKERN_PORTABLE void forward_dct(Blocks<kLanes>& blocks) {
  dct::for_each_line<true, 11>(blocks, [](auto row) { row.forward(); });
  dct::for_each_line<false, 15>(blocks, [](auto column) { column.forward(); });
  // The level shift changes only F[0], which is the exact sum of the pixels.
  for (std::int32_t& sum : blocks.at[0]) sum -= 128 * kBlockArea;
}

/// Sums fit in 32 bits while every |c q| is within this: a column of |M| adds up to 61214. So it is
/// for any block of pixels under steps up to 255.
inline constexpr int kMaxTameProduct = 1152;

/// From c q to pixels that are yet to be clamped.
template <int kLanes, class Value>
PIXKERN_PORTABLE void inverse_dct(Blocks<kLanes, Value>& blocks) {
  dct::for_each_line<false, 11>(blocks, [](auto column) { column.inverse(0); });
  dct::for_each_line<true, 18>(blocks, [](auto row) { row.inverse(128); });
}

template <class Value>
PIXKERN_PORTABLE Value clamp_to_byte(Value value) {
  return value < 0 ? 0 : value > 255 ? 255 : value;
}

/// A little over 1 / 8q, so that halves round away from zero. Any other F / 8q is at least 1 / F of
/// itself from a half, and |F| is at most 2^13.
PIXKERN_PORTABLE float quantising_factor(int step) {
  return (0.125F + 0x1p-22F) / static_cast<float>(step);
}

PIXKERN_PORTABLE std::int32_t quantise(std::int32_t value, float factor) {
  // Floats of this size are whole, and their bits count up with them.
  constexpr float kWhole = 0x1.8p23F;
  constexpr std::int32_t kBitsOfWhole = 0x4B400000;
  const float sum = static_cast<float>(value) * factor + kWhole;
  std::int32_t bits = 0;
  memcpy(&bits, &sum, sizeof bits);
  return bits - kBitsOfWhole;
}

/// A table in natural order, ready for both directions.
struct alignas(16) Steps {
  PIXKERN_PORTABLE void set(int index, int step) {
    steps[index] = step;
    factors[index] = quantising_factor(step);
  }

  std::int32_t steps[kBlockArea];
  float factors[kBlockArea];
};

/// From pixels to those that their quantised coefficients give, yet to be clamped.
template <int kLanes>
PIXKERN_PORTABLE void degrade(Blocks<kLanes>& blocks, const Steps& table) {
  forward_dct(blocks);
  PIXKERN_UNROLL
  for (int i = 0; i < kBlockArea; ++i) {
    const float factor = table.factors[i];
    const std::int32_t step = table.steps[i];
#ifndef __CUDACC__
#pragma GCC unroll 1  // Unrolled, it would be vectorised across the coefficients, with transposes.
#endif
    for (std::int32_t& value : blocks.at[i]) value = quantise(value, factor) * step;
  }
  inverse_dct(blocks);
}

/// For a block that is not tame.
inline PIXKERN_PORTABLE_RARE void invert_wild_block(const std::int16_t* coefficients,
                                                    const Steps& table, std::uint8_t* pixels) {
  Blocks<1, std::int64_t> block;
  for (int i = 0; i < kBlockArea; ++i)
    block.at[i][0] = std::int64_t{coefficients[i]} * table.steps[i];
  inverse_dct(block);
  for (int i = 0; i < kBlockArea; ++i)
    pixels[i] = static_cast<std::uint8_t>(clamp_to_byte(block.at[i][0]));
}

}  // namespace pixkern::jpeg
