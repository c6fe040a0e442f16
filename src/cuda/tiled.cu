// Correlation by plain integer arithmetic: any kernel, any width of sum, any GPU.
//
// A block makes 64x32 sums, and a thread a column of eight. The kernel is taken in pieces of up to
// 32x32 taps; each piece, and the samples under it, pass through shared memory. Integer multipliers
// limit the speed. A separable kernel runs this twice, and keeps whole sums in between.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/rounding.hpp"
#include "cuda/kernels.hpp"
#include "cuda/launch.cuh"
#include "cuda/operand.cuh"
#include "cuda/ptx.cuh"
#include "cuda/views.cuh"

namespace pixkern::cuda {
namespace {

constexpr int kTileSamples = 64;
constexpr int kTileRows = 32;
constexpr int kThreadRows = 8;
constexpr int kPieceSide = 32;
constexpr int kThreads = kTileSamples * kTileRows / kThreadRows;

/// The last step of a filter.
template <class Sum>
struct StorePixel {
  explicit StorePixel(const Correlation& job)
      : output(Destination::of(job.output)),
        divider(job.divisor, job.rounding),
        type(job.output.type) {}

  __device__ void operator()(std::uint8_t* row, int x, Sum sum) const {
    if (type == PixelType::uint8) {
      store(row, x, sum);
    } else {
      store(reinterpret_cast<std::int16_t*>(row), x, sum);
    }
  }

  template <class Pixel>
  __device__ void store(Pixel* row, int x, Sum sum) const {
    row[x] = saturate<Pixel>(divide<Pixel>(sum, divider));
  }

  Destination output;
  Divider<Sum> divider;
  PixelType type;
};

/// The last step of a first pass.
template <class Sum>
struct StoreSum {
  __device__ void operator()(std::uint8_t* row, int x, Sum sum) const {
    reinterpret_cast<Sum*>(row)[x] = sum;
  }

  Destination output;
};

/// A rectangle of taps, and the tile of samples that a block needs for it.
struct Piece {
  PIXKERN_PORTABLE int tile_columns(int channels) const {
    return kTileSamples + (width - 1) * channels;
  }
  PIXKERN_PORTABLE int tile_rows() const { return kTileRows + height - 1; }

  int x;
  int y;
  int width;
  int height;
};

template <class Sample, class LastStep>
struct Arguments {
  Source<Sample> source;
  LastStep last_step;
  Tiling tiling;
  int kernel_width;
  int kernel_height;
  Operand taps;
};

template <class Sample>
__device__ void load_tile(const Source<Sample>& source, Place corner, const Piece& piece,
                          Sample* tile) {
  const int columns = piece.tile_columns(source.channels);
  const int left = corner.x + source.left + piece.x * source.channels;
  const int top = corner.y + source.top + piece.y;
  // A warp takes whole rows, and has a load under way in each of them.
  constexpr int kWarps = kThreads / kWarpSize;
  constexpr int kWarpRows = divide_up(kTileRows + kPieceSide - 1, kWarps);
  const int warp = warp_index();
  const Sample* rows[kWarpRows];
#pragma unroll
  for (int i = 0; i < kWarpRows; ++i) {
    const int row = warp + i * kWarps;
    const int y = row < piece.tile_rows() ? source.fold_y(top + row) : kFilled;
    rows[i] = y == kFilled ? nullptr : reinterpret_cast<const Sample*>(source.row(corner.image, y));
  }
  for (int column = lane_index(); column < columns; column += kWarpSize) {
    const int x = source.fold_x(left + column);
    Sample samples[kWarpRows];
#pragma unroll
    for (int i = 0; i < kWarpRows; ++i) {
      samples[i] = x == kFilled || rows[i] == nullptr ? source.fill : rows[i][x];
    }
#pragma unroll
    for (int i = 0; i < kWarpRows; ++i) {
      const int row = warp + i * kWarps;
      if (row < piece.tile_rows()) tile[row * columns + column] = samples[i];
    }
  }
}

/// Adds one column of taps. Each sample is loaded once, into a ring of registers.
template <class Sample, class Sum>
__device__ void add_column(Sum (&sums)[kThreadRows], const Sample* samples, int pitch,
                           const std::int32_t* taps, int count) {
  decltype(+*samples) ring[kThreadRows];
#pragma unroll
  for (int row = 0; row < kThreadRows - 1; ++row, samples += pitch) ring[row] = *samples;
  for (int turn = 0; turn < count; turn += kThreadRows) {
#pragma unroll
    for (int slot = 0; slot < kThreadRows; ++slot, samples += pitch) {
      if (turn + slot == count) return;
      ring[(slot + kThreadRows - 1) % kThreadRows] = *samples;
      const Sum tap = taps[turn + slot];
#pragma unroll
      for (int y = 0; y < kThreadRows; ++y) sums[y] += tap * ring[(slot + y) % kThreadRows];
    }
  }
}

template <class Sample, class Sum, class LastStep>
__global__ void __launch_bounds__(kThreads)
    tiled(const __grid_constant__ Arguments<Sample, LastStep> arguments) {
  __shared__ std::int32_t tap_columns[kPieceSide][kPieceSide + 1];
  extern __shared__ uint4 shared_chunks[];
  auto* tile = reinterpret_cast<Sample*>(shared_chunks);
  const Source<Sample>& source = arguments.source;
  const Place corner = arguments.tiling.place(blockIdx.x);
  const auto thread = static_cast<int>(threadIdx.x);
  const int column = thread % kTileSamples;
  const int first_row = thread / kTileSamples * kThreadRows;
  follow_previous_kernel();

  Sum sums[kThreadRows] = {};
  for (int y = 0; y < arguments.kernel_height; y += kPieceSide) {
    for (int x = 0; x < arguments.kernel_width; x += kPieceSide) {
      const Piece piece = {x, y, min(arguments.kernel_width - x, kPieceSide),
                           min(arguments.kernel_height - y, kPieceSide)};
      const std::int32_t* taps =
          arguments.taps.template as<std::int32_t>() + y * arguments.kernel_width + x;
      __syncthreads();
      for (int i = thread; i < piece.height * kPieceSide; i += kThreads) {
        const int tap_x = i % kPieceSide;
        const int tap_y = i / kPieceSide;
        if (tap_x < piece.width)
          tap_columns[tap_x][tap_y] = taps[tap_y * arguments.kernel_width + tap_x];
      }
      load_tile(source, corner, piece, tile);
      __syncthreads();
      const int pitch = piece.tile_columns(source.channels);
      for (int i = 0; i < piece.width; ++i) {
        add_column(sums, tile + first_row * pitch + column + i * source.channels, pitch,
                   tap_columns[i], piece.height);
      }
    }
  }

  const Destination& output = arguments.last_step.output;
#pragma unroll
  for (int i = 0; i < kThreadRows; ++i) {
    const int y = corner.y + first_row + i;
    if (corner.x + column < output.samples && y < output.height) {
      arguments.last_step(output.row(corner.image, y), corner.x + column, sums[i]);
    }
  }
}

/// `taps` holds rows of `width`.
template <class Sum, class Sample, class LastStep>
void run_pass(const Gpu& gpu, const Correlation& job, const Source<Sample>& source,
              const std::vector<std::int32_t>& taps, int width, const LastStep& last_step) {
  const int height = static_cast<int>(taps.size()) / width;
  Shape shape = job.output.shape;
  shape.height = last_step.output.height;
  Arguments<Sample, LastStep> arguments = {
      source, last_step, Tiling(shape, kTileSamples, kTileRows), width, height, {}};
  const auto scratch =
      stage(arguments.taps, taps.data(), taps.size() * sizeof(taps[0]), gpu, job.stream);
  const Piece largest = {0, 0, std::min(width, kPieceSide), std::min(height, kPieceSide)};
  const int shared_bytes =
      largest.tile_rows() * largest.tile_columns(source.channels) * sizeof(Sample);
  launch(tiled<Sample, Sum, LastStep>, {arguments.tiling.count, kThreads, shared_bytes}, gpu,
         job.stream, arguments);
}

template <class Sum>
void run_dense(const Gpu& gpu, const Correlation& job) {
  std::vector<std::int32_t> taps;
  for (int y = 0; y < job.taps.height; ++y) {
    for (int x = 0; x < job.taps.width; ++x)
      taps.push_back(static_cast<std::int32_t>(job.taps.at(x, y)));
  }
  run_pass<Sum>(gpu, job, source_of(job), taps, job.taps.width, StorePixel<Sum>(job));
}

template <class Sum>
void run_separable(const Gpu& gpu, const Correlation& job) {
  Source<std::uint8_t> pixels = source_of(job);
  pixels.top = 0;
  const Shape& shape = job.output.shape;
  const auto samples = static_cast<int>(shape.row_samples());
  const std::int64_t row_bytes = samples * std::int64_t{sizeof(Sum)};
  const std::int64_t image_bytes = row_bytes * pixels.height;
  const auto scratch = gpu.allocate(image_bytes * shape.batch, job.stream);
  auto* data = static_cast<std::uint8_t*>(scratch.get());
  run_pass<Sum>(gpu, job, pixels, job.taps.row, job.taps.width,
                StoreSum<Sum>{{data, row_bytes, image_bytes, samples, pixels.height}});

  // A filled row is what the first pass would have made of one.
  Sum fill = 0;
  for (const Sum tap : job.taps.row) fill += tap * job.fill;
  const Source<Sum> row_sums = {{data, row_bytes, image_bytes, samples, pixels.height},
                                Axis(samples, job.border),
                                job.y_axis(),
                                1,
                                fill,
                                0,
                                job.top};
  run_pass<Sum>(gpu, job, row_sums, job.taps.column, 1, StorePixel<Sum>(job));
}

}  // namespace

void correlate_tiled(const Gpu& gpu, const Correlation& job, Algorithm algorithm) {
  if (algorithm == Algorithm::dense) {
    (job.is_narrow() ? run_dense<std::int32_t> : run_dense<std::int64_t>)(gpu, job);
  } else {
    (job.is_narrow() ? run_separable<std::int32_t> : run_separable<std::int64_t>)(gpu, job);
  }
}

}  // namespace pixkern::cuda
