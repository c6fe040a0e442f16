// Each lane of a vector has a block of its own, so the transforms need no shuffles. They are plain
// loops, which the compiler vectorises, so that they can use the arithmetic in core.
#include "cpu/jpeg/kernels.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/jpeg/kernels.cpp"
#include <hwy/foreach_target.h>
// Needs the above.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixkern::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using jpeg::kBlockArea;
using jpeg::kBlockSide;
using Byte = std::uint8_t;
using Index = std::ptrdiff_t;

constexpr int kLanes = 16;
constexpr int kGroupWidth = kLanes * kBlockSide;
using Group = jpeg::Blocks<kLanes>;

/// The usual count, which is kMost, needs no call.
template <int kMost>
void copy_up_to(void* to, const void* from, int count) {
  count == kMost ? std::memcpy(to, from, kMost) : std::memcpy(to, from, count);
}

/// The blocks from column `left` on. Bytes travel in words, whose lowest comes first in memory.
void load_pixels(const BlockRow<const Byte>& from, int left, Group& group) {
  const int count = std::min(kGroupWidth, from.width - left);
  for (int y = 0; y < kBlockSide; ++y) {
    const Byte* row = from.top + std::min(y, from.rows - 1) * from.stride + left;
    HWY_ALIGN std::uint32_t words[kLanes][2];
    if (count < kGroupWidth) std::memset(words, row[count - 1], kGroupWidth);
    copy_up_to<kGroupWidth>(words, row, count);
    for (Index lane = 0; lane < kLanes; ++lane) {
      for (int x = 0; x < kBlockSide; ++x)
        group.at[y * kBlockSide + x][lane] = static_cast<Byte>(words[lane][x / 4] >> 8 * (x % 4));
    }
  }
}

void store_pixels(const Group& group, const BlockRow<Byte>& to, int left) {
  const int count = std::min(kGroupWidth, to.width - left);
  for (int y = 0; y < to.rows; ++y) {
    HWY_ALIGN std::uint32_t words[kLanes][2];
    for (Index lane = 0; lane < kLanes; ++lane) {
      const auto pixel = [&](int x) -> std::uint32_t {
        return jpeg::clamp_to_byte(group.at[y * kBlockSide + x][lane]);
      };
      words[lane][0] = pixel(0) | pixel(1) << 8 | pixel(2) << 16 | pixel(3) << 24;
      words[lane][1] = pixel(4) | pixel(5) << 8 | pixel(6) << 16 | pixel(7) << 24;
    }
    copy_up_to<kGroupWidth>(to.top + y * to.stride + left, words, count);
  }
}

/// One row of each block's coefficients, two to a word.
struct CoefficientRows {
  HWY_ALIGN std::uint32_t pairs[kLanes][kBlockSide / 2];
};

int blocks_from(int left, int width) {
  return std::min(kLanes, divide_up(width - left, kBlockSide));
}

HWY_FLATTEN void forward(BlockRow<const Byte> from, const jpeg::Steps& table, std::int16_t* to) {
  HWY_ALIGN Group group;
  for (int left = 0; left < from.width; left += kGroupWidth, to += Index{kLanes} * kBlockArea) {
    load_pixels(from, left, group);
    jpeg::forward_dct(group);
    for (int first = 0; first < kBlockArea; first += kBlockSide) {
      CoefficientRows rows;
      for (Index lane = 0; lane < kLanes; ++lane) {
        const auto coefficient = [&](int i) -> std::uint32_t {
          return jpeg::quantise(group.at[first + i][lane], table.factors[first + i]) & 0xFFFF;
        };
        for (int i = 0; i < kBlockSide; i += 2)
          rows.pairs[lane][i / 2] = coefficient(i) | coefficient(i + 1) << 16;
      }
      for (Index lane = 0; lane < blocks_from(left, from.width); ++lane)
        std::memcpy(to + lane * kBlockArea + first, rows.pairs[lane], sizeof rows.pairs[lane]);
    }
  }
}

/// Says whether all the blocks are tame.
bool dequantise(const std::int16_t* from, int blocks, const jpeg::Steps& table, Group& group) {
  HWY_ALIGN std::int32_t largest[kLanes] = {};
  for (int first = 0; first < kBlockArea; first += kBlockSide) {
    CoefficientRows rows;
    for (Index lane = 0; lane < kLanes; ++lane) {
      std::memcpy(rows.pairs[lane], from + std::min<Index>(lane, blocks - 1) * kBlockArea + first,
                  sizeof rows.pairs[lane]);
    }
    for (Index lane = 0; lane < kLanes; ++lane) {
      for (int i = 0; i < kBlockSide; ++i) {
        const auto high = static_cast<std::int32_t>(rows.pairs[lane][i / 2] << 16 * (1 - i % 2));
        const std::int32_t product = (high >> 16) * table.steps[first + i];
        group.at[first + i][lane] = product;
        largest[lane] = std::max(largest[lane], std::abs(product));
      }
    }
  }
  return std::ranges::max(largest) <= jpeg::kMaxTameProduct;
}

HWY_NOINLINE void invert_wild(const std::int16_t* from, int blocks, const jpeg::Steps& table,
                              Group& group) {
  for (Index lane = 0; lane < blocks; ++lane) {
    Byte pixels[kBlockArea];
    jpeg::invert_wild_block(from + lane * kBlockArea, table, pixels);
    for (int i = 0; i < kBlockArea; ++i) group.at[i][lane] = pixels[i];
  }
}

HWY_FLATTEN void inverse(const std::int16_t* from, const jpeg::Steps& table, BlockRow<Byte> to) {
  HWY_ALIGN Group group;
  for (int left = 0; left < to.width; left += kGroupWidth, from += Index{kLanes} * kBlockArea) {
    const int blocks = blocks_from(left, to.width);
    if (dequantise(from, blocks, table, group)) {
      jpeg::inverse_dct(group);
    } else {
      invert_wild(from, blocks, table, group);
    }
    store_pixels(group, to, left);
  }
}

HWY_FLATTEN void degrade(BlockRow<const Byte> from, const jpeg::Steps* table, BlockRow<Byte> to) {
  HWY_ALIGN Group group;
  for (int left = 0; left < from.width; left += kGroupWidth) {
    load_pixels(from, left, group);
    if (table != nullptr) jpeg::degrade(group, *table);
    store_pixels(group, to, left);
  }
}

/// Calls `visit(tag, x)` for vectors that cover the row. The last may overlap the one before.
template <class Visit>
void for_each_vector(int width, Visit visit) {
  constexpr hn::ScalableTag<Byte> kTag;
  const auto lanes = static_cast<Index>(hn::Lanes(kTag));
  if (width < lanes) {
    for (Index x = 0; x < width; ++x) visit(hn::CappedTag<Byte, 1>(), x);
    return;
  }
  for (Index x = 0; x < width; x += lanes) visit(kTag, std::min(x, width - lanes));
}

void deinterleave(const Byte* from, int width, Channels<Byte> to) {
  for_each_vector(width, [=](auto tag, Index x) HWY_ATTR {
    hn::Vec<decltype(tag)> channels[3];
    hn::LoadInterleaved3(tag, from + 3 * x, channels[0], channels[1], channels[2]);
    for (int i = 0; i < 3; ++i) hn::StoreU(channels[i], tag, to.rows[i] + x);
  });
}

void interleave(Channels<const Byte> from, int width, Byte* to) {
  for_each_vector(width, [=](auto tag, Index x) HWY_ATTR {
    hn::StoreInterleaved3(hn::LoadU(tag, from.rows[0] + x), hn::LoadU(tag, from.rows[1] + x),
                          hn::LoadU(tag, from.rows[2] + x), tag, to + 3 * x);
  });
}

/// Sets each byte of three rows to `channel(the row's index, three bytes)`. A lane takes a word of
/// each row, so nothing crosses lanes.
template <class Convert>
void convert(Channels<const Byte> from, int width, Channels<Byte> to, Convert channel) {
  constexpr int kWords = 32;
  HWY_ALIGN std::uint32_t in[3][kWords] = {};
  for (int left = 0; left < width; left += 4 * kWords) {
    const int count = std::min(4 * kWords, width - left);
    HWY_ALIGN std::uint32_t out[3][kWords];
    for (int i = 0; i < 3; ++i) copy_up_to<sizeof in[i]>(in[i], from.rows[i] + left, count);
    for (int x = 0; x < kWords; ++x) {
      const auto converted = [&](int index, int shift) -> std::uint32_t {
        const auto byte = [&](int i) { return static_cast<int>(in[i][x] >> shift & 0xFF); };
        return static_cast<std::uint32_t>(channel(index, byte(0), byte(1), byte(2))) << shift;
      };
      for (int i = 0; i < 3; ++i)
        out[i][x] = converted(i, 0) | converted(i, 8) | converted(i, 16) | converted(i, 24);
    }
    for (int i = 0; i < 3; ++i) copy_up_to<sizeof out[i]>(to.rows[i] + left, out[i], count);
  }
}

HWY_FLATTEN void to_ycbcr(Channels<const Byte> from, int width, Channels<Byte> to) {
  convert(from, width, to,
          [](int component, int r, int g, int b) { return jpeg::mix_of(component).of(r, g, b); });
}

HWY_FLATTEN void to_rgb(Channels<const Byte> from, int width, Channels<Byte> to) {
  convert(from, width, to, [](int channel, int luma, int cb, int cr) {
    const auto [red, green, blue] = jpeg::rgb_of(luma, cb - 128, cr - 128);
    return jpeg::clamp_to_byte(static_cast<std::int16_t>(channel == 0   ? red
                                                         : channel == 1 ? green
                                                                        : blue));
  });
}

void downsample(const Byte* upper, const Byte* lower, jpeg::Sampling sampling, int columns,
                Byte* HWY_RESTRICT to) {
  for (Index x = 0; x < columns; x += 2) {
    for (int odd = 0; odd < 2; ++odd) {
      const Index left = 2 * (x + odd);
      const std::uint16_t sum = upper[left] + upper[left + 1] + lower[left] + lower[left + 1] +
                                sampling.downsampling_bias(odd);
      to[x + odd] = sum >> 2;
    }
  }
}

HWY_FLATTEN void upsample(const Byte* nearest, const Byte* far, jpeg::Upsampling rule,
                          Byte* HWY_RESTRICT to) {
  const auto blend = [=](Index column) { return 3 * nearest[column] + far[column]; };
  const auto widen = [&](Index left, Index column, Index right, int centre, int side) {
    const int middle = centre * blend(column);
    to[2 * column] = static_cast<std::uint16_t>(rule.bias(0) + middle + side * blend(left)) >> 4;
    to[2 * column + 1] =
        static_cast<std::uint16_t>(rule.bias(1) + middle + side * blend(right)) >> 4;
  };
  const Index last = rule.columns - 1;
  // A plane with inner columns is smooth.
  for (Index column = 1; column < last; ++column) widen(column - 1, column, column + 1, 3, 1);
  widen(0, 0, std::min<Index>(1, last), rule.centre(), rule.side);
  widen(std::max<Index>(last - 1, 0), last, last, rule.centre(), rule.side);
}

JpegKernels jpeg_kernels() {
  return {forward,  inverse, degrade,    deinterleave, interleave,
          to_ycbcr, to_rgb,  downsample, upsample};
}

}  // namespace
}  // namespace pixkern::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixkern::cpu {

HWY_EXPORT(jpeg_kernels);

JpegKernels JpegKernels::chosen() { return HWY_DYNAMIC_DISPATCH(jpeg_kernels)(); }

}  // namespace pixkern::cpu
#endif
