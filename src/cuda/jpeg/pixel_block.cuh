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

/// Unless the address is a multiple of 8, it reads one more word than it gives.
template <bool kAligned, int kCount>
__device__ __forceinline__ void load_words(const std::uint8_t* address, unsigned* to) {
  const unsigned offset = kAligned ? 0 : low_bits(address) % 4;
  const auto* words = as_global<const unsigned>(address - offset);
#pragma unroll
  for (int i = 0; i < kCount; i += 2) {
    const uint2 pair = kAligned ? *reinterpret_cast<const uint2*>(words + i)
                                : uint2{__funnelshift_r(words[i], words[i + 1], 8 * offset),
                                        __funnelshift_r(words[i + 1], words[i + 2], 8 * offset)};
    to[i] = pair.x;
    to[i + 1] = pair.y;
  }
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

/// Where a block's rows start. The last row and column stand for those past them.
class BlockRows {
 public:
  __device__ BlockRows(const InputCanvas& canvas, Place corner)
      : top_(pinned(canvas.at(corner.image, min(corner.y, canvas.height - 1),
                              min(corner.x, canvas.width - 1), 0))),
        stride_(canvas.row_stride),
        last_(max(canvas.height - 1 - corner.y, 0)) {}

  __device__ const std::uint8_t* operator[](unsigned y) const {
    return as_global<const std::uint8_t>(top_ + min(y, last_) * stride_);
  }

 private:
  const std::uint8_t* top_;
  std::uint64_t stride_;
  unsigned last_;
};

template <int kChannels, bool kAligned>
__device__ __forceinline__ PixelBlock<kChannels> load_by_words(const InputCanvas& canvas,
                                                               const BlockRows& rows) {
  PixelBlock<kChannels> block;
  if constexpr (kChannels > 1) {
    if (canvas.pixel_stride == 1) {
#pragma unroll
      for (int i = 0; i < kBlockSide * kChannels; ++i) {
        load_words<kAligned, 2>(rows[i / kChannels] + i % kChannels * canvas.channel_stride,
                                block.rows[i / kChannels] + i % kChannels * 2);
      }
#pragma unroll
      for (auto& row : block.rows) interleave(row);
      return block;
    }
  }
#pragma unroll
  for (int y = 0; y < kBlockSide; ++y) load_words<kAligned, 2 * kChannels>(rows[y], block.rows[y]);
  return block;
}

template <int kChannels>
__device__ __forceinline__ PixelBlock<kChannels> load_by_bytes(const InputCanvas& canvas,
                                                               const BlockRows& rows,
                                                               unsigned last_column) {
  PixelBlock<kChannels> block = {};
#pragma unroll
  for (unsigned y = 0; y < kBlockSide; ++y) {
#pragma unroll
    for (unsigned channel = 0; channel < kChannels; ++channel) {
      const std::uint8_t* sample = rows[y] + channel * canvas.channel_stride;
#pragma unroll
      for (unsigned x = 0; x < kBlockSide; ++x) {
        const unsigned at = x * kChannels + channel;
        block.rows[y][at / 4] += unsigned{*as_global<const std::uint8_t>(sample)} << 8 * (at % 4);
        // Or all the addresses would be made at once, and spill.
        sample = pinned(sample + (x < last_column ? canvas.pixel_stride : 0U));
      }
    }
  }
  return block;
}

/// Nothing outside the canvas is read.
template <int kChannels>
__device__ __forceinline__ PixelBlock<kChannels> load_block(const InputCanvas& canvas,
                                                            Place corner) {
  const BlockRows rows(canvas, corner);
  const int columns = canvas.width - corner.x;
  if (canvas.is_aligned && columns >= kBlockSide)
    return load_by_words<kChannels, true>(canvas, rows);
  if (corner.x > 0 && columns >= kBlockSide + 4)
    return load_by_words<kChannels, false>(canvas, rows);
  return load_by_bytes<kChannels>(canvas, rows, max(columns - 1, 0));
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
