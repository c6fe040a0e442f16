// From pixels to the blocks of a run of MCUs: colour, downsampling and tables.
//
// A tile is 192 threads, each with one block: first those of luma, in the scan's order, then Cb's,
// then Cr's. A luma thread converts the pixels under its block, keeps their Y, and leaves their Cb
// and Cr in shared memory. So the sampling is data, and one kernel serves all.
#pragma once

#include <memory>

#include "cuda/jpeg/pixel_block.cuh"
#include "cuda/operand.cuh"

namespace pixkern::cuda::jpeg {

inline constexpr int kTileThreads = 192;
inline constexpr int kTileWarps = kTileThreads / kWarpSize;

/// A thread's block.
struct Role {
  __device__ int table() const { return min(component, 1); }

  int picture;
  int component;
  /// Within the tile, and within the picture. It may lie before the first or past the last.
  int own_mcu;
  int mcu;
  /// Which of the MCU's blocks of that component.
  int part;
  /// In the samples of its component.
  int x;
  int y;
};

/// Pictures cut into tiles. The first `overlap` MCUs of a tile are the last of the one before.
struct Frame {
  Frame(const Pictures& pictures, int shared_mcus)
      : pixels(InputCanvas::of(pictures.view, pictures.count())),
        sampling(pictures.sampling),
        overlap(shared_mcus),
        tile_mcus(kTileThreads / sampling.mcu_blocks()),
        mcus({pictures.mcus_across(), pictures.mcus_down()}, 1, 1),
        tiles({mcus.count, 1, 1, pictures.count()}, tile_mcus - overlap, 1),
        bases(pictures.quantisation.bases),
        has_many_qualities(pictures.quantisation.qualities.size() > 1) {}

  __device__ int luma_threads() const { return tile_mcus * sampling.luma_blocks(); }

  __device__ Role role() const {
    const auto thread = static_cast<int>(threadIdx.x);
    const Place tile = tiles.place(static_cast<int>(blockIdx.x));
    const int past_luma = thread - luma_threads();
    Role role = {tile.image, past_luma < 0 ? 0 : past_luma < tile_mcus ? 1 : 2};
    if (role.component == 0) {
      role.own_mcu = thread >> (sampling.across + sampling.down - 2);
      role.part = thread & (sampling.luma_blocks() - 1);
    } else {
      role.own_mcu = past_luma - (role.component - 1) * tile_mcus;
    }
    role.mcu = tile.x - overlap + role.own_mcu;
    const Place mcu = mcus.place(min(max(role.mcu, 0), mcus.count - 1));
    const bool is_luma = role.component == 0;
    role.x = kBlockSide * (is_luma ? mcu.x * sampling.across + role.part % 2 : mcu.x);
    role.y = kBlockSide * (is_luma ? mcu.y * sampling.down + role.part / 2 : mcu.y);
    return role;
  }

  /// Whether the block only completes an MCU.
  __device__ bool is_filler(const Role& role) const {
    return role.x >= pixels.width || role.y >= pixels.height;
  }

  InputCanvas pixels;
  Sampling sampling;
  int overlap;
  int tile_mcus;
  Tiling mcus;
  Tiling tiles;
  BaseTables bases;
  bool has_many_qualities;
  /// To be staged.
  Operand<kSmallOperandBytes> qualities = {};
};

/// Cb and Cr at full resolution: a row of each luma thread's block, beside its neighbours'.
struct alignas(kChunkBytes) ChromaStage {
  uint2 rows[2][kBlockSide][kTileThreads];
};

/// Calls `fill` for indices below kCount, on threads that have chroma and so nothing else to do
/// yet. What it leaves in shared memory is ready after `take_block`.
template <int kCount, class Fill>
__device__ __forceinline__ void prepare(Fill fill) {
  constexpr int kIdle = kTileThreads / 3;
  const int own = static_cast<int>(threadIdx.x) - (kTileThreads - kIdle);
  if (own < 0) return;
#pragma unroll
  for (int first = 0; first < kCount; first += kIdle) fill(first + own);
}

__device__ inline void fill_tables(const Frame& frame, int picture, Steps (&tables)[2]) {
  prepare<2 * kBlockArea>([&](unsigned i) {
    const int quality = frame.qualities.as<std::uint8_t>()[frame.has_many_qualities ? picture : 0];
    const int table = i < kBlockArea ? 0 : 1;
    const auto index = static_cast<int>(i % kBlockArea);
    tables[table].set(index, frame.bases.step(table, index, quality));
  });
}

/// Four pixels of one component, from the three words of their red, green and blue.
template <int kComponent>
__device__ __forceinline__ unsigned mix_four(const unsigned* words) {
  // Chroma's weight of 32768 fits in a signed half only when negated, which inverts the result.
  constexpr bool kNegates = kComponent > 0;
  constexpr Mix kMix = mix_of(kComponent);
  constexpr int kSign = kNegates ? -1 : 1;
  // The weights of two bytes, the first of which is at that place in a pixel.
  constexpr int kWeights[] = {0, kSign * kMix.red, kSign * kMix.green, kSign * kMix.blue, 0};
  unsigned sums[4];
#pragma unroll
  for (int pixel = 0; pixel < 4; ++pixel) {
    sums[pixel] = kNegates ? (256 << 16) - 1 - kMix.offset : kMix.offset;
#pragma unroll
    for (int half = 3 * pixel / 2; half < 3 * pixel / 2 + 2; ++half) {
      const int first = 2 * half - 3 * pixel + 1;
      const unsigned weights =
          (kWeights[first] & 0xFFFFU) | static_cast<unsigned>(kWeights[first + 1]) << 16;
      sums[pixel] = add_pair_products<kNegates>(sums[pixel], weights, words[half / 2], half % 2);
    }
  }
  const unsigned bytes = gather_bytes(sums[0], sums[1], sums[2], sums[3], 2);
  return kNegates ? ~bytes : bytes;
}

__device__ __forceinline__ PixelBlock<> convert(const PixelBlock<3>& rgb, ChromaStage& stage) {
  PixelBlock<> luma;
#pragma unroll
  for (int y = 0; y < kBlockSide; ++y) {
    const unsigned* row = rgb.rows[y];
    luma.rows[y][0] = mix_four<0>(row);
    luma.rows[y][1] = mix_four<0>(row + 3);
    stage.rows[0][y][threadIdx.x] = {mix_four<1>(row), mix_four<1>(row + 3)};
    stage.rows[1][y][threadIdx.x] = {mix_four<2>(row), mix_four<2>(row + 3)};
  }
  return luma;
}

/// Four samples, from two words of each of two rows.
__device__ __forceinline__ unsigned downsample(uint2 upper, uint2 lower, Sampling sampling) {
  // Times 64, so that the quotient is a whole byte.
  const auto sample = [&](unsigned above, unsigned below, int x) {
    const unsigned weights = x == 0 ? 0x00004040 : 0x40400000;
    const unsigned bias = 64 * sampling.downsampling_bias(x);
    return __dp4a(above, weights, __dp4a(below, weights, bias));
  };
  return gather_bytes(sample(upper.x, lower.x, 0), sample(upper.x, lower.x, 1),
                      sample(upper.y, lower.y, 0), sample(upper.y, lower.y, 1), 1);
}

__device__ __forceinline__ PixelBlock<> gather_chroma(const Frame& frame, const Role& role,
                                                      const ChromaStage& stage) {
  const Sampling sampling = frame.sampling;
  const auto& rows = stage.rows[role.component - 1];
  PixelBlock<> block;
  if (sampling.across == 1) {
#pragma unroll
    for (int y = 0; y < kBlockSide; ++y) {
      block.rows[y][0] = rows[y][role.own_mcu].x;
      block.rows[y][1] = rows[y][role.own_mcu].y;
    }
    return block;
  }
  // Below the picture, the last downsampled row repeats.
  const int last = ((frame.pixels.height - 1) >> (sampling.down - 1)) - role.y;
#pragma unroll
  for (int y = 0; y < kBlockSide; ++y) {
    const unsigned top = min(y, last) * sampling.down;
    const uint2* pair = rows[top % 8] + role.own_mcu * sampling.luma_blocks() + top / 8 * 2;
    const uint4 upper = *reinterpret_cast<const uint4*>(pair);
    const uint4 lower = *reinterpret_cast<const uint4*>(pair + (sampling.down - 1) * kTileThreads);
    block.rows[y][0] = downsample({upper.x, upper.y}, {lower.x, lower.y}, sampling);
    block.rows[y][1] = downsample({upper.z, upper.w}, {lower.z, lower.w}, sampling);
  }
  return block;
}

/// The whole tile calls this. Others may still be reading the stage when it returns.
__device__ __forceinline__ PixelBlock<> take_block(const Frame& frame, const Role& role,
                                                   ChromaStage& stage) {
  const Place corner = {role.picture, role.x, role.y};
  PixelBlock<> block = {};
  if (frame.pixels.channels == 1) {
    block = load_block<1>(frame.pixels, corner);
  } else if (role.component == 0) {
    block = convert(load_block<3>(frame.pixels, corner), stage);
  }
  __syncthreads();
  return role.component == 0 ? block : gather_chroma(frame, role, stage);
}

}  // namespace pixkern::cuda::jpeg
