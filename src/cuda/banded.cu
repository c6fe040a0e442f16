// Correlation of uint8 images on tensor cores, for any kernel whose sums fit in 32 bits and whose
// tiles fit in shared memory.
//
// A block takes tile after tile, 256 samples wide, and loads the next while it sums this one. Each
// warp keeps the sums of a few rows in registers (band_product.cuh). Memory limits the speed up to
// about 9x9 on one channel, and the tensor cores beyond.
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
constexpr int kWarpRows = 8;
constexpr int kBlocksPerMultiprocessor = 4;
// Short-lived blocks let the hardware even out the load; long-lived ones hide more latency.
#ifndef PK_TILES
#define PK_TILES 3
#endif
constexpr int kMaxTilesPerBlock = PK_TILES;

constexpr int kThreads = kWarps * kWarpSize;
constexpr int kTileRows = kWarps * kWarpRows;
// What the driver sets aside for each block.
constexpr int kReservedSharedBytes = 1024;

using Tiles = Tiling<kStripSamples, kTileRows>;
template <class Pixel>
using Store = StripStore<Pixel, kWarpRows>;

/// How a job sits on a block. Its shared memory holds the lines of taps, two tiles, and a staging
/// area for each warp.
struct Layout {
  explicit Layout(const Correlation& job)
      : source(source_of(job)),
        aligned(source.has_strides_of(kChunkBytes)),
        // Reading from the word boundary before the window takes only a few zero taps.
        bands(job, aligned ? static_cast<int>((low_bits(source.data) + source.left) % 4) : 0),
        tile(kTileRows + job.taps.height - 1, kStripSamples + bands.line_bytes),
        tiles_offset(bands.bytes()),
        staging_offset(tiles_offset + 2 * tile.bytes),
        bytes(staging_offset + kWarps * staging_bytes(size_of(job.output.type), kWarpRows)) {
    source.left -= bands.lead;
  }

  Source<std::uint8_t> source;
  /// Whether every window starts on a word, at the same place in its chunk.
  bool aligned;
  BandShape bands;
  ByteTileShape tile;
  int tiles_offset;
  int staging_offset;
  int bytes;
};

template <class Pixel>
struct Arguments {
  Layout layout;
  Store<Pixel> store;
  Tiles tiling;
  Operand lines;
};

template <class Pixel, bool kAligned>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    banded(const __grid_constant__ Arguments<Pixel> arguments) {
  extern __shared__ uint4 shared_chunks[];
  auto* shared = reinterpret_cast<std::uint8_t*>(shared_chunks);
  const Layout& layout = arguments.layout;
  const Destination& output = arguments.store.output;
  const int warp = warp_index();
  const auto tile = [&](int buffer) {
    return ByteTile<kThreads, kAligned>(shared + layout.tiles_offset + buffer * layout.tile.bytes,
                                        layout.tile, layout.source);
  };
  const auto window = [&](Place place) {
    return Window{{place.image, place.x + layout.source.left, place.y + layout.source.top},
                  min(output.samples - place.x, kStripSamples) + layout.bands.span - 1};
  };

  auto index = static_cast<int>(blockIdx.x);
  Place next = arguments.tiling.place(index);
  // All that needs nothing from the previous kernel is done while that one drains.
  tile(0).prefetch(window(next));
  if (arguments.lines.uploaded != nullptr) follow_previous_kernel();
#pragma unroll 1
  for (unsigned i = threadIdx.x; i * kChunkBytes < layout.tiles_offset; i += kThreads) {
    shared_chunks[i] = arguments.lines.template as<uint4>()[i];
  }
  follow_previous_kernel();
  tile(0).start_load(window(next));

  for (int buffer = 0; index < arguments.tiling.count; buffer ^= 1) {
    tile(buffer).finish_load(window(next));
    __syncthreads();
    const Place corner = {next.image, next.x, next.y + warp * kWarpRows};
    index += static_cast<int>(gridDim.x);
    if (index < arguments.tiling.count) {
      next = arguments.tiling.place(index);
      tile(buffer ^ 1).start_load(window(next));
    }
    if (corner.y >= output.height) continue;
    RowSums sums[kWarpRows] = {};
    sum_bands<kAligned>(sums, tile(buffer), warp * kWarpRows, shared, layout.bands);
    arguments.store(sums, corner, shared + layout.staging_offset + warp * staging_bytes(sizeof(Pixel), kWarpRows));
  }
}

int block_count(const Gpu& gpu, const Layout& layout, const Tiles& tiles) {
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
  const Layout layout(job);
  Arguments<Pixel> arguments = {layout, Store<Pixel>(job), Tiles(job.output.shape), {}};
  const std::vector<std::int8_t> lines = band_lines(job, layout.bands);
  const auto scratch = stage(arguments.lines, lines.data(), lines.size(), gpu, job.stream);

  launch(layout.aligned ? banded<Pixel, true> : banded<Pixel, false>, {block_count(gpu, layout, arguments.tiling), kThreads, layout.bytes}, gpu,
         job.stream, arguments);
}

}  // namespace

void prepare_banded(const Gpu& gpu) {
  const auto allow_shared_memory = [&](auto... kernels) {
    (check(cudaFuncSetAttribute(kernels, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                gpu.shared_bytes_per_block),
           "reserve shared memory"),
     ...);
  };
  allow_shared_memory(banded<std::uint8_t, false>, banded<std::uint8_t, true>,
                      banded<std::int16_t, false>, banded<std::int16_t, true>);
}

bool banded_takes(const Gpu& gpu, const Correlation& job) {
  return gpu.architecture >= 80 && job.is_narrow() &&
         Layout(job).bytes <= gpu.shared_bytes_per_block;
}

void correlate_banded(const Gpu& gpu, const Correlation& job) {
  if (job.output.type == PixelType::uint8) {
    run<std::uint8_t>(gpu, job);
  } else {
    run<std::int16_t>(gpu, job);
  }
}

}  // namespace pixkern::cuda
