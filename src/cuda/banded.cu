// Correlation of uint8 images on tensor cores, for any kernel whose sums fit in 32 bits and whose
// tiles fit in shared memory.
//
// A block takes tile after tile, 256 samples wide, and loads the next while it sums this one. Each
// warp keeps the sums of a few rows in registers (band_product.cuh). Memory limits the speed up to
// 5x5 on one channel. Beyond that it is instruction issue: on an H100 a matrix product takes six
// cycles, and every other instruction adds about one.
#include <algorithm>
#include <numeric>
#include <vector>

#include "cuda/band_product.cuh"
#include "cuda/byte_tile.cuh"
#include "cuda/kernels.hpp"
#include "cuda/operand.cuh"
#include "cuda/strip_store.cuh"

namespace pixkern::cuda {
namespace {

constexpr int kWarps = 4;
constexpr int kBlocksPerMultiprocessor = 4;
// The rows of sums in a warp. More share more loads; fewer spread a small image over the whole GPU.
constexpr int kManyRows = 8;
constexpr int kFewRows = 2;
// Short-lived blocks let the hardware even out the load; long-lived ones hide more latency.
constexpr int kMaxTilesPerBlock = 2;

constexpr int kThreads = kWarps * kWarpSize;
// What the driver sets aside for each block.
constexpr int kReservedSharedBytes = 1024;

/// How a job sits on a block. Its shared memory holds the lines of taps, two tiles, and a staging
/// area for each warp.
struct Layout {
  Layout(const Correlation& job, int warp_rows)
      : source(source_of(job)),
        aligned(source.has_strides_of(kChunkBytes)),
        // Reading from the word boundary before the window takes only a few zero taps.
        bands(job, aligned ? static_cast<int>((low_bits(source.data) + source.left) % 4) : 0),
        tiling(job.output.shape, kStripSamples, kWarps * warp_rows),
        tile(tiling.tile_rows + job.taps.height - 1, kStripSamples + bands.line_bytes),
        tiles_offset(bands.bytes()),
        staging_offset(tiles_offset + 2 * tile.bytes),
        bytes(staging_offset + kWarps * staging_bytes(size_of(job.output.type), warp_rows)) {
    source.left -= bands.lead;
  }

  Source<std::uint8_t> source;
  /// Whether every window starts on a word, at the same place in its chunk.
  bool aligned;
  BandShape bands;
  Tiling tiling;
  ByteTileShape tile;
  int tiles_offset;
  int staging_offset;
  int bytes;
};

template <class Pixel>
struct Arguments {
  Layout layout;
  StripStore<Pixel> store;
  Operand lines;
};

template <class Pixel, int kWarpRows, bool kAligned>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    banded(const __grid_constant__ Arguments<Pixel> arguments) {
  extern __shared__ uint4 shared_chunks[];
  auto* shared = reinterpret_cast<std::uint8_t*>(shared_chunks);
  const Layout& layout = arguments.layout;
  const Destination& output = arguments.store.output();
  const int warp = warp_index();
  const auto tile = [&](int buffer) {
    return ByteTile<kThreads, kAligned>(shared + layout.tiles_offset + buffer * layout.tile.bytes,
                                        layout.tile, layout.source);
  };
  const auto window = [&](Place place) {
    return Window{{place.image, place.x + layout.source.left, place.y + layout.source.top},
                  min(output.samples - place.x, kStripSamples) + layout.bands.span - 1};
  };

  // All that needs nothing from the previous kernel is done while that one drains.
  auto index = static_cast<int>(blockIdx.x);
  Place next = layout.tiling.place(index);
  tile(0).prefetch(window(next));
  if (arguments.lines.uploaded != nullptr) follow_previous_kernel();
#pragma unroll 1
  for (auto i = static_cast<int>(threadIdx.x); i * kChunkBytes < layout.tiles_offset;
       i += kThreads) {
    shared_chunks[i] = arguments.lines.template as<uint4>()[i];
  }
  follow_previous_kernel();
  tile(0).start_load(window(next));

  for (int buffer = 0; index < layout.tiling.count; buffer ^= 1) {
    tile(buffer).finish_load(window(next));
    __syncthreads();
    const Place corner = {next.image, next.x, next.y + warp * kWarpRows};
    index += static_cast<int>(gridDim.x);
    if (index < layout.tiling.count) {
      next = layout.tiling.place(index);
      tile(buffer ^ 1).start_load(window(next));
    }
    if (corner.y >= output.height) continue;
    RowSums sums[kWarpRows] = {};
    sum_bands<kAligned>(sums, tile(buffer), warp * kWarpRows, shared, layout.bands);
    arguments.store(
        sums, corner,
        shared + layout.staging_offset + warp * staging_bytes(sizeof(Pixel), kWarpRows));
  }
}

/// By whether the warps have many rows, and whether the layout is aligned.
template <class Pixel>
constexpr void (*kKernels[2][2])(Arguments<Pixel>) = {
    {banded<Pixel, kFewRows, false>, banded<Pixel, kFewRows, true>},
    {banded<Pixel, kManyRows, false>, banded<Pixel, kManyRows, true>}};

int block_count(const Gpu& gpu, const Layout& layout) {
  const Tiling& tiles = layout.tiling;
  const int fitting = gpu.shared_bytes_per_multiprocessor / (layout.bytes + kReservedSharedBytes);
  const int resident = gpu.multiprocessors * std::clamp(fitting, 1, kBlocksPerMultiprocessor);
  if (tiles.count <= resident) return tiles.count;
  int blocks = resident * divide_up(tiles.count, resident * kMaxTilesPerBlock);
  // Tiles at the sides are slower, so no block may keep to a few columns.
  while (std::gcd(blocks, tiles.across) > 1) --blocks;
  return blocks;
}

template <class Pixel>
void run(const Gpu& gpu, const Correlation& job) {
  const bool many =
      Tiling(job.output.shape, kStripSamples, kWarps * kManyRows).count > gpu.multiprocessors;
  const Layout layout(job, many ? kManyRows : kFewRows);
  Arguments<Pixel> arguments = {layout, StripStore<Pixel>(job), {}};
  const std::vector<std::int8_t> lines = band_lines(job, layout.bands);
  const auto scratch = stage(arguments.lines, lines.data(), lines.size(), gpu, job.stream);
  launch(
      kKernels<Pixel>[many][layout.aligned], { block_count(gpu, layout), kThreads, layout.bytes },
      gpu, job.stream, arguments);
}

template <class Pixel>
void allow_shared_memory(const Gpu& gpu) {
  for (const auto& pair : kKernels<Pixel>) {
    for (const auto kernel : pair) {
      check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 gpu.shared_bytes_per_block),
            "reserve shared memory");
    }
  }
}

}  // namespace

void prepare_banded(const Gpu& gpu) {
  allow_shared_memory<std::uint8_t>(gpu);
  allow_shared_memory<std::int16_t>(gpu);
}

bool banded_takes(const Gpu& gpu, const Correlation& job) {
  return gpu.architecture >= 80 && job.is_narrow() &&
         Layout(job, kManyRows).bytes <= gpu.shared_bytes_per_block;
}

void correlate_banded(const Gpu& gpu, const Correlation& job) {
  (job.output.type == PixelType::uint8 ? run<std::uint8_t> : run<std::int16_t>)(gpu, job);
}

}  // namespace pixkern::cuda
