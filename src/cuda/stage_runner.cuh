// Runs stages.
//
// A warp takes 256 columns of one row, and each lane every 32nd of them as its run. A block adds
// its lanes' totals as a tree, and a second kernel adds each picture's blocks likewise, unless it
// is small enough for one. There are no atomics, so the order is fixed. Launches limit small
// pictures, and memory large ones.
#pragma once

#include <cstring>

#include "core/stage.hpp"
#include "cuda/launch.cuh"
#include "cuda/ptx.cuh"

namespace pixkern::cuda::stages {

inline constexpr int kWarps = 8;
inline constexpr int kThreads = kWarpSize * kWarps;
inline constexpr int kTileColumns = 256;
inline constexpr int kMostTilesOfBlock = 4;

template <class Stage>
struct Pass {
  /// Gives false for a thread with nothing to do.
  __device__ bool find_run(int index, Run& run) const {
    const Place tile = tiling.place(index);
    run = {tile.image, tile.y + static_cast<int>(threadIdx.x / kWarpSize),
           tile.x + static_cast<int>(threadIdx.x % kWarpSize), min(tile.x + kTileColumns, width),
           kWarpSize};
    return run.y < height && run.first < run.end;
  }

  Stage stage;
  Tiling tiling;
  int width;
  int height;
  /// A Stage::Total for each tile. Without them, a block takes a whole picture.
  void* parts;
};

/// Lane 0 gets the sum over the first `lanes`, a power of two.
template <class Total>
__device__ Total sum_over_lanes(Total total, int lanes) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    unsigned words[sizeof(Total) / sizeof(unsigned)];
    memcpy(words, &total, sizeof(Total));
#pragma unroll
    for (unsigned& word : words) word = __shfl_down_sync(~0U, word, distance);
    Total other;
    memcpy(&other, words, sizeof(Total));
    total.add(other);
  }
  return total;
}

/// Thread 0 gets the sum.
template <class Total>
__device__ Total sum_over_block(Total total) {
  auto* warps = shared_memory<Total>();
  total = sum_over_lanes(total, kWarpSize);
  if (threadIdx.x % kWarpSize == 0) warps[threadIdx.x / kWarpSize] = total;
  __syncthreads();
  return threadIdx.x < kWarpSize ? sum_over_lanes(warps[threadIdx.x % kWarps], kWarps) : total;
}

template <class Stage>
__global__ void __launch_bounds__(kThreads) run_stage(const Pass<Stage> pass) {
  follow_previous_kernel();
  if (Run run = {}; pass.find_run(static_cast<int>(blockIdx.x), run)) pass.stage(run);
}

template <class Stage, class Total = typename Stage::Total>
__global__ void __launch_bounds__(kThreads) total_tiles(const Pass<Stage> pass) {
  const auto block = static_cast<int>(blockIdx.x);
  const int tiles = pass.parts == nullptr ? pass.tiling.across * pass.tiling.down : 1;
  follow_previous_kernel();
  Total total;
#pragma unroll 1
  for (int tile = 0; tile < tiles; ++tile) {
    if (Run run = {}; pass.find_run(block * tiles + tile, run)) total.add(pass.stage(run));
  }
  total = sum_over_block(total);
  if (threadIdx.x > 0) return;
  if (pass.parts == nullptr) {
    pass.stage.finish(block, total);
  } else {
    static_cast<Total*>(pass.parts)[block] = total;
  }
}

template <class Stage, class Total = typename Stage::Total>
__global__ void __launch_bounds__(kThreads) total_pictures(const Pass<Stage> pass) {
  const auto picture = static_cast<int>(blockIdx.x);
  const int tiles = pass.tiling.across * pass.tiling.down;
  follow_previous_kernel();
  Total total;
  for (auto tile = static_cast<int>(threadIdx.x); tile < tiles; tile += kThreads)
    total.add(static_cast<const Total*>(pass.parts)[picture * tiles + tile]);
  total = sum_over_block(total);
  if (threadIdx.x == 0) pass.stage.finish(picture, total);
}

struct Runner {
  static constexpr std::int64_t kPixelsAtOnce = 1 << 24;

  template <class Stage>
  static Pass<Stage> pass_over(const Shape& shape, const Stage& stage) {
    return {stage,
            {shape, kTileColumns, kWarps},
            static_cast<int>(shape.width),
            static_cast<int>(shape.height),
            nullptr};
  }

  template <class Stage>
  void for_each(const Shape& shape, const Stage& stage) const {
    const Pass<Stage> pass = pass_over(shape, stage);
    launch(run_stage<Stage>, {pass.tiling.count, kThreads, 0}, gpu, stream, pass);
  }

  template <class Stage>
  void total(const Shape& shape, const Stage& stage) const {
    constexpr int kBytes = sizeof(typename Stage::Total);
    Pass<Stage> pass = pass_over(shape, stage);
    const Grid pictures = {grid_size(shape.batch), kThreads, kWarps * kBytes};
    if (pass.tiling.count <= kMostTilesOfBlock * shape.batch)
      return launch(total_tiles<Stage>, pictures, gpu, stream, pass);
    const auto parts = gpu.allocate(std::int64_t{kBytes} * pass.tiling.count, stream);
    pass.parts = parts.get();
    launch(total_tiles<Stage>, {pass.tiling.count, kThreads, kWarps * kBytes}, gpu, stream, pass);
    launch(total_pictures<Stage>, pictures, gpu, stream, pass);
  }

  const Gpu& gpu;
  const Stream& stream;
};

}  // namespace pixkern::cuda::stages
