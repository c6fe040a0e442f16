// The bilateral filter for small radii, with one exponential for each pair of pixels.
//
// A thread holds a column of points in registers, and pairs it with each column to its right in
// turn. It keeps its own sums, and adds the other column's to those in shared memory; the threads
// take each turn together, so no two meet there. A block's columns form a ring: the outputs, the
// halo on their right, and the halo on their left.
//
// Instruction issue limits the speed, for grey together with the exponential units. At radius 1
// memory does.
#pragma once

#include "cuda/bilateral_column.cuh"
#include "cuda/bilateral_weight.cuh"

namespace pixkern::cuda::paired {

constexpr int kColumns = 128;

template <int kRadius>
struct Arguments {
  Bilateral job;
  LayeredTiling tiling;
  /// The columns from one pixel to the next, where its channels are columns and not layers.
  int spacing;
  /// The blocks that run at once.
  int wave;
  /// The spatial exponents, by |dx| and |dy|.
  float space[kRadius + 1][kRadius + 1];
};

template <class Form, int kRadius, int kRows>
struct Shared {
  using Pixel = Channels<Form::kValues>;

  Sums<Form> sums[kRows][kColumns];
  union {
    Point<Form> points[kRows + 2 * kRadius][kColumns];
    Pixel results[kRows][kColumns];
  };
  /// What sums of differences start from.
  Pixel originals[kIsPlain<Form> ? kRows : 1][kColumns];
};

/// A thread's column. The rows above and below the outputs have sums too, for brevity. Nothing
/// reads those, so the compiler drops them, and the pairs that feed only them.
template <class Form, int kRadius, int kRows>
class Worker {
 public:
  static constexpr int kTall = kRows + 2 * kRadius;
  using Pixel = Channels<Form::kValues>;

  __device__ explicit Worker(const Arguments<kRadius>& arguments)
      : arguments_(arguments), job_(arguments.job), encoding_(job_) {}

  __device__ void load(const Site& top) {
    const Column<kTall, unsigned> source(job_, top);
    Pixel pixels[kTall];
    follow_previous_kernel();
    source.read(job_.input, pixels);
    if (kIsPlain<Form> && job_.may_lack_pixels) {
#pragma unroll
      for (int i = 0; i < kTall; ++i) own_[i] = Form::encode(encoding_, pixels[i], {});
    } else {
#pragma unroll
      for (int i = 0; i < kTall; ++i) own_[i] = Form::encode_present(encoding_, pixels[i]);
    }
#pragma unroll
    for (int i = 0; i < kTall; ++i) {
      shared_.points[i][column_] = own_[i];
      if (!is_output(i)) continue;
      shared_.sums[i - kRadius][column_] = {};
      if (kIsPlain<Form>) shared_.originals[i - kRadius][column_] = pixels[i];
    }
  }

  __device__ void pair_within() {
#pragma unroll
    for (int j = 0; j < kTall; ++j) {
      sums_[j] = sums_of_centre<Form>(own_[j]);
#pragma unroll
      for (int dy = 1; dy <= kRadius && dy <= j; ++dy) pair(j - dy, own_[j], 0, dy, sums_[j]);
    }
  }

  __device__ void pair_with(int dx, int spacing) {
    const unsigned other = static_cast<unsigned>(column_ + dx * spacing) % kColumns;
#pragma unroll
    for (int j = 0; j < kTall; ++j) {
      const Point<Form> point = shared_.points[j][other];
      Sums<Form> theirs = is_output(j) ? shared_.sums[j - kRadius][other] : Sums<Form>();
#pragma unroll
      for (int dy = -kRadius; dy <= kRadius; ++dy) {
        if (j + dy >= 0 && j + dy < kTall) pair(j + dy, point, dx, abs(dy), theirs);
      }
      if (is_output(j)) shared_.sums[j - kRadius][other] = theirs;
    }
  }

  /// `top` is this column's first output, and `outputs` the columns that have any.
  __device__ void store(const Site& top, int outputs) const {
    Pixel results[kRows];
#pragma unroll
    for (int i = 0; i < kRows; ++i) results[i] = result(i);
    if constexpr (Form::kValues == 1) {
      if (column_ < outputs)
        write_column<kRows, unsigned>(job_, top, [&](int i) { return results[i][0]; });
    } else {
      // The warp deals its samples out afresh, so that adjacent lanes write adjacent ones.
#pragma unroll
      for (int i = 0; i < kRows; ++i) shared_.results[i][column_] = results[i];
      __syncwarp();
      const int first = column_ - lane_index();
      const int samples = min(outputs - first, kWarpSize) * Form::kValues;
      const int left = __shfl_sync(~0U, top.x, 0);
#pragma unroll 1
      for (int sample = lane_index(); sample < samples; sample += kWarpSize) {
        const int lane = pixel_of(sample, Form::kValues);
        const int channel = sample - lane * Form::kValues;
        write_column<kRows, unsigned>(job_, {top.picture, left + lane, top.y, channel}, [&](int i) {
          return shared_.results[i][first + lane][channel];
        });
      }
    }
  }

 private:
  __device__ static bool is_output(int row) { return row >= kRadius && row < kRadius + kRows; }

  __device__ void pair(int row, const Point<Form>& other, int dx, int dy, Sums<Form>& theirs) {
    const float weight =
        weight_between<Form>(own_[row], other, arguments_.space[dx][dy], job_.range_factor);
    add_pair<Form>(own_[row], other, weight, sums_[row], theirs);
  }

  __device__ Pixel result(int row) const {
    Sums<Form> sums = shared_.sums[row][column_];
#pragma unroll
    for (int c = 0; c <= Form::kValues; ++c) sums[c] += sums_[kRadius + row][c];
    return Form::decode(encoding_, kIsPlain<Form> ? shared_.originals[row][column_] : Pixel(), {},
                        sums);
  }

  const Arguments<kRadius>& arguments_;
  const Bilateral& job_;
  const Encoding encoding_;
  Shared<Form, kRadius, kRows>& shared_ = *shared_memory<Shared<Form, kRadius, kRows>>();
  const int column_ = static_cast<int>(threadIdx.x);
  Point<Form> own_[kTall];
  Sums<Form> sums_[kTall];
};

/// Blocks that start together all wait for memory together, unless their tiles are in cache. So
/// each fetches the floats of the block that will take its place.
template <int kRadius, int kRows>
__device__ void prefetch_successor(const Arguments<kRadius>& arguments) {
  constexpr int kRowThreads = kColumns / kRows;
  const Bilateral& job = arguments.job;
  const Tiling& tiles = arguments.tiling.tiles;
  const int tile =
      static_cast<int>(blockIdx.x) + arguments.wave;  // At this radius there is one layer.
  if (job.input.type != PixelType::float32 || tile >= tiles.count) return;
  const Place next = tiles.place(tile);
  const auto thread = static_cast<int>(threadIdx.x);
  const int x = pixel_of(next.x + thread % kRowThreads * kRows, arguments.spacing);
  const int y = next.y + kRadius + thread / kRowThreads;
  if (x < job.width && y < job.height) prefetch_to_l2(job.input.at(next.image, job.top + y, x, 0));
}

template <class Form, int kRadius, int kRows, int kBlocks>
__global__ void __launch_bounds__(kColumns, kBlocks)
    kernel(const __grid_constant__ Arguments<kRadius> arguments) {
  const int spacing = Form::kValues == 1 ? arguments.spacing : 1;
  const Site corner = arguments.tiling.corner();
  const auto column = static_cast<int>(threadIdx.x);
  const int index = corner.x + (column < kColumns - kRadius * spacing ? column : column - kColumns);
  const int x = pixel_of(index, spacing);
  const int channel = corner.channel + index - x * spacing;

  Worker<Form, kRadius, kRows> worker(arguments);
  worker.load({corner.picture, x, corner.y - kRadius, channel});
  if constexpr (Form::kValues == 1 && kRadius == 1) prefetch_successor<kRadius, kRows>(arguments);
  worker.pair_within();
#pragma unroll 1
  for (int dx = 1; dx <= kRadius; ++dx) {
    __syncthreads();
    worker.pair_with(dx, spacing);
  }
  __syncthreads();
  worker.store({corner.picture, x, corner.y, channel}, arguments.tiling.tiles.tile_samples);
}

template <class Form, int kRadius, int kRows, int kBlocks>
void run(const Gpu& gpu, const Bilateral& job, const Stream& stream) {
  // Channels as columns widen the halo, and layers multiply the traffic to the cache.
  const int spacing = kRadius <= 2 ? job.groups() : 1;
  // Whole sectors of floats, which memory then takes faster.
  const int multiple = kRadius == 1 ? 8 : 1;
  const int outputs = (kColumns - 2 * kRadius * spacing) / multiple * multiple;
  const Shape shape = {job.width, job.height, spacing, job.pictures};
  Arguments<kRadius> arguments = {job,
                                  {shape, outputs, kRows, job.groups() / spacing},
                                  spacing,
                                  gpu.multiprocessors * kBlocks,
                                  {}};
  for (int dx = 0; dx <= kRadius; ++dx) {
    for (int dy = 0; dy <= kRadius; ++dy) arguments.space[dx][dy] = job.space_exponent(dx, dy);
  }
  launch(kernel<Form, kRadius, kRows, kBlocks>,
         {arguments.tiling.blocks, kColumns, sizeof(Shared<Form, kRadius, kRows>)}, gpu, stream,
         arguments);
}

}  // namespace pixkern::cuda::paired
