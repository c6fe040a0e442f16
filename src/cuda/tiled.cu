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
#include "cuda/views.cuh"

namespace pixkern::cuda {
namespace {

constexpr int kTileSamples = 64;
constexpr int kTileRows = 32;
constexpr int kThreadRows = 8;
constexpr int kPieceSide = 32;
constexpr int kThreads = kTileSamples * kTileRows / kThreadRows;
static_assert(kTileSamples + 4 * (kPieceSide - 1) <= kThreads,
              "a thread for each column of a tile");

/// Writes `convert` of a thread's sums down the column that starts at `top`.
template <class Value, class Sum, class Convert>
__device__ void store_column(const Destination& output, Place top, const Sum (&sums)[kThreadRows],
                             Convert convert) {
  if (top.x >= output.samples) return;
  std::uint8_t* to = output.row(top.image, top.y) + top.x * sizeof(Value);
#pragma unroll
  for (int i = 0; i < kThreadRows; ++i, to += output.row_stride) {
    if (top.y + i < output.height) *reinterpret_cast<Value*>(to) = convert(sums[i]);
  }
}

/// The last step of a filter.
template <class Sum>
struct StorePixel {
  explicit StorePixel(const Correlation& job)
      : output(Destination::of(job.output)),
        divider(job.divisor, job.rounding),
        type(job.output.type) {}

  __device__ void operator()(Place top, const Sum (&sums)[kThreadRows]) const {
    if (type == PixelType::uint8) {
      store<std::uint8_t>(top, sums);
    } else {
      store<std::int16_t>(top, sums);
    }
  }

  template <class Pixel>
  __device__ void store(Place top, const Sum (&sums)[kThreadRows]) const {
    store_column<Pixel>(output, top, sums,
                        [&](Sum sum) { return saturate<Pixel>(divide<Pixel>(sum, divider)); });
  }

  Destination output;
  Divider<Sum> divider;
  PixelType type;
};

/// The last step of a first pass.
template <class Sum>
struct StoreSum {
  __device__ void operator()(Place top, const Sum (&sums)[kThreadRows]) const {
    store_column<Sum>(output, top, sums, [](Sum sum) { return sum; });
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
  const int rows = piece.tile_rows();
  const bool is_folded = top < 0 || top + rows > source.height;
  // A thread keeps to a column, whose border it then works out once.
  const int groups = kThreads / columns;
  const int group = static_cast<int>(threadIdx.x) / columns;
  const int column = static_cast<int>(threadIdx.x) - group * columns;
  if (group == groups) return;
  const int x = source.fold_x(left + column);
  const auto sample = [&](int y) {
    return reinterpret_cast<const Sample*>(source.row(corner.image, y)) + x;
  };
  if (is_folded || x == kFilled) {
    for (int row = group; row < rows; row += groups) {
      const int y = source.fold_y(top + row);
      tile[row * columns + column] = x == kFilled || y == kFilled ? source.fill : *sample(y);
    }
    return;
  }
  const Sample* from = sample(top + group);
  const std::int64_t step = groups * source.row_stride / std::int64_t{sizeof(Sample)};
#pragma unroll 4
  for (int at = group * columns + column; at < rows * columns;
       at += groups * columns, from += step) {
    tile[at] = *from;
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
  arguments.last_step({corner.image, corner.x + column, corner.y + first_row}, sums);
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
