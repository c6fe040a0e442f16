// Launching, and cutting an image into tiles.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>

#include <pixkern/image.hpp>

#include "core/rounding.hpp"
#include "cuda/gpu.hpp"

namespace pixkern::cuda {

/// From compute capability 9.0 a kernel starts while the one before it drains, which hides the gap
/// between the two. Every kernel therefore calls this before it touches global memory.
__device__ inline void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// The block's Grid::shared_bytes, aligned for any access.
template <class Value>
__device__ Value* shared_memory() {
  extern __shared__ uint4 chunks[];  // NOLINT(bugprone-dynamic-static-initializers)
  return reinterpret_cast<Value*>(chunks);
}

/// A kernel that starts early may inherit the other's split between shared memory and the L1 cache.
enum class Start { early, late };

struct Grid {
  int blocks;
  int threads;
  int shared_bytes;
  Start start = Start::early;
};

template <class Arguments>
void launch(void (*kernel)(Arguments), Grid grid, const Gpu& gpu, const Stream& stream,
            const Arguments& arguments) {
  constexpr int kDefaultSharedBytes = 48 << 10;
  if (grid.shared_bytes > kDefaultSharedBytes) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               gpu.shared_bytes_per_block),
          "reserve shared memory");
  }
  cudaLaunchAttribute early_start = {};
  early_start.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early_start.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config = {};
  config.gridDim = grid.blocks;
  config.blockDim = grid.threads;
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = native(stream);
  config.attrs = &early_start;
  config.numAttrs = gpu.architecture >= 90 && grid.start == Start::early ? 1 : 0;
  check(cudaLaunchKernelEx(&config, kernel, arguments), "launch a kernel");
}

/// A tile's first sample.
struct Place {
  int image;
  int x;
  int y;
};

/// Numbers the tiles of a batch in row order, so that no grid dimension limits an image's size.
struct Tiling {
  Tiling(const Shape& shape, int samples, int rows)
      : tile_samples(samples),
        tile_rows(rows),
        across(divide_up(static_cast<int>(shape.row_samples()), samples)),
        down(divide_up(static_cast<int>(shape.height), rows)),
        count(grid_size(shape.batch * down * across)) {}

  static std::int64_t count_of(const Shape& shape, std::int64_t samples, std::int64_t rows) {
    return shape.batch * divide_up(shape.row_samples(), samples) * divide_up(shape.height, rows);
  }

  __device__ Place place(int index) const {
    const int row = by_across.of_magnitude(index);
    const int image = by_down.of_magnitude(row);
    return {image, (index - row * across) * tile_samples, (row - image * down) * tile_rows};
  }

  int tile_samples;
  int tile_rows;
  int across;
  int down;
  int count;
  Divider<std::int32_t> by_across{across, Rounding::toward_zero};
  Divider<std::int32_t> by_down{down, Rounding::toward_zero};
};

/// The length of equal pieces that are no longer than `most`.
inline int piece_of(int length, int most) { return divide_up(length, divide_up(length, most)); }

/// The height, up to about `tallest`, at which tiles make whole waves of `resident` blocks.
inline int rows_in_waves(const Shape& shape, int samples, std::int64_t tallest, int resident) {
  const std::int64_t columns = Tiling::count_of(shape, samples, shape.height);
  const std::int64_t waves = divide_up(columns * shape.height, resident * tallest);
  const std::int64_t down = std::max<std::int64_t>(waves * resident / columns, 1);
  return static_cast<int>(divide_up(shape.height, down));
}

/// The rows that a kernel loads at a time as it walks down a tile.
inline constexpr int kStageRows = 32;

/// Tiles for such a kernel, which reads `halo` more rows than it writes, in whole `unit`s. They are
/// short enough for the hardware to even out the load.
inline Tiling streamed_tiling(const Shape& shape, int samples, int halo, int unit, int resident) {
  const int rows = rows_in_waves(shape, samples, 8 * (kStageRows + std::int64_t{halo}), resident);
  return {shape, samples, round_up(rows + halo, unit) - halo};
}

}  // namespace pixkern::cuda
