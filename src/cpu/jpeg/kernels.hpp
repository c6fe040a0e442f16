// JPEG's loops over rows of blocks and rows of pixels, compiled for each instruction set.
#pragma once

#include <cstdint>

#include "core/jpeg/colour.hpp"
#include "core/jpeg/dct.hpp"

namespace pixkern::cpu {

/// A row of blocks. What they have past `width` or `rows` repeats the last pixels, or is dropped.
template <class Byte>
struct BlockRow {
  Byte* top;
  std::int64_t stride;
  int width;
  int rows;
};

/// A row of each of three channels.
template <class Byte>
struct Channels {
  Byte* rows[3];
};

struct JpegKernels {
  using Byte = std::uint8_t;

  /// The best for this processor.
  static JpegKernels chosen();

  void (*forward)(BlockRow<const Byte> from, const jpeg::Steps& table, std::int16_t* to);
  void (*inverse)(const std::int16_t* from, const jpeg::Steps& table, BlockRow<Byte> to);
  /// Without a table it copies.
  void (*degrade)(BlockRow<const Byte> from, const jpeg::Steps* table, BlockRow<Byte> to);

  void (*deinterleave)(const Byte* from, int width, Channels<Byte> to);
  void (*interleave)(Channels<const Byte> from, int width, Byte* to);
  void (*to_ycbcr)(Channels<const Byte> from, int width, Channels<Byte> to);
  void (*to_rgb)(Channels<const Byte> from, int width, Channels<Byte> to);

  /// To an even number of columns.
  void (*downsample)(const Byte* upper, const Byte* lower, jpeg::Sampling sampling, int columns,
                     Byte* to);
  /// To two pixels for each column.
  void (*upsample)(const Byte* nearest, const Byte* far, jpeg::Upsampling rule, Byte* to);
};

}  // namespace pixkern::cpu
