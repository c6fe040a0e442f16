// A thread's 8x8 pixels, to and from views of any size and alignment.
#pragma once

#include <cstdint>

#include "cuda/jpeg/jpeg.hpp"
#include "cuda/jpeg/store_bytes.cuh"

namespace pixkern::cuda::jpeg {

/// Rows of interleaved bytes.
template <int kChannels = 1>
struct PixelBlock {
  unsigned rows[kBlockSide][2 * kChannels];
};

/// Byte is const for an input.
template <class Byte>
struct Canvas : Raster<Byte> {
  template <class Void>
  static Canvas of(const BasicView<Void>& view, std::int64_t pictures) {
    const auto offsets =
        low_bits(view.data) | view.row_stride | (view.shape.batch > 1 ? view.image_stride : 0);
    return {Raster<Byte>::of(view, pictures), static_cast<int>(view.shape.width),
            static_cast<int>(view.shape.height), offsets % kBlockSide == 0};
  }

  int width;
  int height;
  /// Whether every row of every block starts at a multiple of 8 bytes.
  bool is_aligned;
};

using InputCanvas = Canvas<const std::uint8_t>;
using OutputCanvas = Canvas<std::uint8_t>;

/// Reads the three words that the bytes may lie in.
__device__ inline uint2 load_unaligned(const std::uint8_t* address) {
  const unsigned offset = low_bits(address) % 4;
  const auto* words = reinterpret_cast<const unsigned*>(address - offset);
  return {__funnelshift_r(words[0], words[1], 8 * offset),
          __funnelshift_r(words[1], words[2], 8 * offset)};
}

/// From two words of each plane.
__device__ inline void interleave(unsigned (&row)[6]) {
  const auto [red0, red1, green0, green1, blue0, blue1] = row;
  const auto weave = [](unsigned red, unsigned green, unsigned blue, unsigned* to) {
    to[0] = __byte_perm(__byte_perm(red, green, 0x1040), blue, 0x3410);
    to[1] = __byte_perm(__byte_perm(red, green, 0x6205), blue, 0x3250);
    to[2] = __byte_perm(__byte_perm(red, green, 0x0730), blue, 0x7216);
  };
  weave(red0, green0, blue0, row);
  weave(red1, green1, blue1, row + 3);
}

/// For a block that ends inside its rows. `load` gets 8 bytes.
template <int kChannels, class Load>
__device__ __forceinline__ PixelBlock<kChannels> load_by_pieces(const InputCanvas& canvas,
                                                                Place corner, Load load) {
  const bool is_planar = kChannels > 1 && canvas.pixel_stride == 1;
  const std::int64_t between_pieces = is_planar ? canvas.channel_stride : kBlockSide;
  const std::uint8_t* row = canvas.at(corner.image, min(corner.y, canvas.height - 1), corner.x, 0);
  PixelBlock<kChannels> block;
#pragma unroll
  for (int y = 0; y < kBlockSide; ++y) {
#pragma unroll
    for (int i = 0; i < kChannels; ++i) {
      const uint2 piece = load(row + i * between_pieces);
      block.rows[y][2 * i] = piece.x;
      block.rows[y][2 * i + 1] = piece.y;
    }
    if (corner.y + y + 1 < canvas.height) row += canvas.row_stride;
  }
  if constexpr (kChannels > 1) {
    if (!is_planar) return block;
#pragma unroll
    for (auto& words : block.rows) interleave(words);
  }
  return block;
}

template <int kChannels>
__device__ __forceinline__ PixelBlock<kChannels> load_by_bytes(const InputCanvas& canvas,
                                                               Place corner) {
  const std::uint8_t* row =
      canvas.at(corner.image, min(corner.y, canvas.height - 1), min(corner.x, canvas.width - 1), 0);
  PixelBlock<kChannels> block = {};
#pragma unroll
  for (int y = 0; y < kBlockSide; ++y) {
    const std::uint8_t* pixel = row;
#pragma unroll
    for (int x = 0; x < kBlockSide; ++x) {
#pragma unroll
      for (int channel = 0; channel < kChannels; ++channel) {
        const int at = x * kChannels + channel;
        block.rows[y][at / 4] += unsigned{pixel[channel * canvas.channel_stride]} << 8 * (at % 4);
      }
      if (corner.x + x + 1 < canvas.width) pixel += canvas.pixel_stride;
    }
    if (corner.y + y + 1 < canvas.height) row += canvas.row_stride;
  }
  return block;
}

/// The last row and column stand for those past them.
template <int kChannels>
__device__ __forceinline__ PixelBlock<kChannels> load_block(const InputCanvas& canvas,
                                                            Place corner) {
  const int columns_after = canvas.width - corner.x - kBlockSide;
  if (canvas.is_aligned && columns_after >= 0) {
    return load_by_pieces<kChannels>(canvas, corner, [](const std::uint8_t* address) {
      return *reinterpret_cast<const uint2*>(address);
    });
  }
  if (corner.x > 0 && columns_after >= 4) {
    return load_by_pieces<kChannels>(
        canvas, corner, [](const std::uint8_t* address) { return load_unaligned(address); });
  }
  return load_by_bytes<kChannels>(canvas, corner);
}

__device__ __forceinline__ Blocks<1> unpack(const PixelBlock<>& pixels) {
  Blocks<1> block;
#pragma unroll
  for (int i = 0; i < kBlockArea; ++i)
    block.at[i][0] =
        static_cast<int>(__byte_perm(pixels.rows[i / 8][i / 4 % 2], 0, 0x4440 + i % 4));
  return block;
}

/// Clamps too.
__device__ __forceinline__ PixelBlock<> pack(const Blocks<1>& block) {
  PixelBlock<> pixels;
#pragma unroll
  for (int i = 0; i < kBlockArea; i += 4) {
    const auto* at = block.at + i;
    pixels.rows[i / 8][i / 4 % 2] =
        pack_saturated<std::uint8_t>(at[0][0], at[1][0], at[2][0], at[3][0]).words[0];
  }
  return pixels;
}

/// A warp's blocks side by side. The spare word also spreads the rows over the banks.
struct PixelStage {
  unsigned rows[kBlockSide][2 * kWarpSize + 1];
};

/// The whole warp calls this. Unless the canvas is whole, aligned blocks, the lanes' blocks follow
/// one another in row order, and those that are not wanted come last.
__device__ __forceinline__ void store_blocks(const PixelBlock<>& pixels, const OutputCanvas& canvas,
                                             Place corner, bool is_wanted, PixelStage& stage) {
  std::uint8_t* top = canvas.at(corner.image, corner.y, corner.x, 0);
  const int rows = is_wanted ? canvas.height - corner.y : 0;
  if (canvas.is_aligned && canvas.width % kBlockSide == 0) {
#pragma unroll
    for (int y = 0; y < kBlockSide; ++y, top += canvas.row_stride) {
      if (y < rows) *reinterpret_cast<uint2*>(top) = {pixels.rows[y][0], pixels.rows[y][1]};
    }
    return;
  }
  __syncwarp();
#pragma unroll
  for (int i = 0; i < 2 * kBlockSide; ++i)
    stage.rows[i / 2][2 * lane_index() + i % 2] = pixels.rows[i / 2][i % 2];
  __syncwarp();
  // Four lanes take each row, of one run of neighbouring blocks at a time.
  const int y = lane_index() / 4;
  for (int first = 0; first < kWarpSize;) {
    const int run_rows = __shfl_sync(~0U, rows, first);
    if (run_rows == 0) return;
    const int bytes =
        min(canvas.width - __shfl_sync(~0U, corner.x, first), kBlockSide * (kWarpSize - first));
    std::uint8_t* to = from_lane(top, first) + y * canvas.row_stride;
    if (y < run_rows) store_bytes(to, stage.rows[y] + 2 * first, bytes, {lane_index() % 4, 4});
    first += divide_up(bytes, kBlockSide);
  }
}

}  // namespace pixkern::cuda::jpeg
