// Correlation of uint8 images on tensor cores, for any kernel whose sums fit in 32 bits and whose
// tiles fit in shared memory.
//
// A block takes tile after tile, 256 samples wide, and loads the next while it sums this one. Each
// warp keeps the sums of a few rows in registers (band_product.cuh). Memory limits the speed up to
// about 9x9 on one channel, and the tensor cores beyond.
#include <algorithm>
#include <vector>

#include "cuda/band_product.cuh"
#include "cuda/byte_tile.cuh"
#include "cuda/kernels.hpp"
#include "cuda/operand.cuh"
#include "cuda/strip_store.cuh"

namespace pixkern::cuda {
namespace {

#ifndef PK_WARPS
#define PK_WARPS 4
#define PK_ROWS 8
#define PK_BLOCKS 4
#endif
constexpr int kWarps = PK_WARPS;
constexpr int kWarpRows = PK_ROWS;
constexpr int kBlocksPerMultiprocessor = PK_BLOCKS;

constexpr int kThreads = kWarps * kWarpSize;
constexpr int kTileRows = kWarps * kWarpRows;
// What the driver sets aside for each block.
constexpr int kReservedSharedBytes = 1024;

template <class Pixel>
using Store = StripStore<Pixel, kWarpRows>;

/// A block's shared memory: the lines of taps, two tiles, and each warp's staging area.
struct Layout {
  explicit Layout(const Correlation& job)
      : bands(job), tile{kTileRows + job.taps.height - 1, kStripSamples + bands.line_bytes(), 0} {
    const Source<std::uint8_t> source = source_of(job);
    if (!source.is_aligned(kChunkBytes) || source.samples % kChunkBytes != 0) {
      tile.ragged_bytes = kChunkBytes - 1;
    }
    staging_bytes = job.output.type == PixelType::uint8 ? Store<std::uint8_t>::kStagingBytes
                                                        : Store<std::int16_t>::kStagingBytes;
  }

  PIXKERN_PORTABLE int tile_offset(int index) const { return bands.bytes() + index * tile.bytes(); }
  PIXKERN_PORTABLE int staging_offset(int warp) const { return tile_offset(2) + warp * staging_bytes; }
  int bytes() const { return staging_offset(kWarps); }

  BandShape bands;
  ByteTileShape tile;
  int staging_bytes;
};

template <class Pixel>
struct Arguments {
  Source<std::uint8_t> source;
  Store<Pixel> store;
  Tiling<kStripSamples, kTileRows> tiling;
  Layout layout;
  int span;
  Operand lines;
};

template <class Pixel, bool kAligned>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    banded(const __grid_constant__ Arguments<Pixel> arguments) {
  extern __shared__ uint4 shared_chunks[];
  auto* shared = reinterpret_cast<std::uint8_t*>(shared_chunks);
  const auto& source = arguments.source;
  const auto& output = arguments.store.output;
  const Layout& layout = arguments.layout;
  const auto warp = static_cast<int>(threadIdx.x / kWarpSize);
  const auto tile = [&](int index) {
    return ByteTile<kThreads>(shared + layout.tile_offset(index), layout.tile);
  };
  follow_previous_kernel();

  Place current = {};
  int buffer = 0;
  for (unsigned index = blockIdx.x;; index += gridDim.x, buffer ^= 1) {
    const bool is_last = index >= arguments.tiling.count;
    const Place next = arguments.tiling.place(index);
    if (!is_last) {
      const int columns = min(output.samples - next.x, kStripSamples) + arguments.span - 1;
      tile(buffer).load(source, {next.image, next.x + source.left, next.y + source.top}, columns);
    }

    const Place corner = {current.image, current.x, current.y + warp * kWarpRows};
    if (index == blockIdx.x) {
      for (unsigned chunk = threadIdx.x; chunk < layout.bands.bytes() / sizeof(uint4); chunk += kThreads) {
        shared_chunks[chunk] = arguments.lines.template as<uint4>()[chunk];
      }
    } else if (corner.y < output.height) {
      RowSums sums[kWarpRows] = {};
      sum_bands<kAligned>(sums, tile(buffer ^ 1), warp * kWarpRows, shared, layout.bands);
      arguments.store(sums, corner, shared + layout.staging_offset(warp));
    }
    if (is_last) return;

    current = next;
    wait_for_copies();
    __syncthreads();
  }
}

template <class Pixel>
void run(const Gpu& gpu, const Correlation& job) {
  Arguments<Pixel> arguments = {source_of(job), Store<Pixel>(job),
                                Tiling<kStripSamples, kTileRows>(job.output.shape), Layout(job), job.span(), {}};
  const std::vector<std::int8_t> lines = band_lines(job, arguments.layout.bands);
  const auto scratch = stage(arguments.lines, lines.data(), lines.size(), gpu, job.stream);

  const int shared_bytes = arguments.layout.bytes();
  const int resident = std::clamp(
      gpu.shared_bytes_per_multiprocessor / (shared_bytes + kReservedSharedBytes), 1, kBlocksPerMultiprocessor);
  const unsigned blocks = std::min<unsigned>(arguments.tiling.count, resident * gpu.multiprocessors);
  const bool aligned = arguments.source.is_aligned(4, arguments.source.left);
  launch(aligned ? banded<Pixel, true> : banded<Pixel, false>, {blocks, kThreads, shared_bytes}, gpu,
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
         Layout(job).bytes() <= gpu.shared_bytes_per_block;
}

void correlate_banded(const Gpu& gpu, const Correlation& job) {
  if (job.output.type == PixelType::uint8) {
    run<std::uint8_t>(gpu, job);
  } else {
    run<std::int16_t>(gpu, job);
  }
}

}  // namespace pixkern::cuda
