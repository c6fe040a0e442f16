// The bilateral filter for any job, with one exponential a tap.
//
// A warp makes 32 columns of a few rows, whose centres stay in registers. The window is taken in
// pieces; the points under each pass through shared memory. The exponential units limit the speed
// for grey, and instruction issue for colour.
#include <algorithm>

#include "core/bilateral_exact.hpp"
#include "cuda/bilateral_column.cuh"
#include "cuda/bilateral_weight.cuh"
#include "cuda/kernels.hpp"

namespace pixkern::cuda {
namespace {

constexpr int kWarps = 4;
/// The columns of points in shared memory.
constexpr int kPitch = 2 * kWarpSize;
constexpr int kPieceWidth = kPitch - kWarpSize + 1;
constexpr int kMostSharedBytes = 56 << 10;

/// The rows that a thread loads at once.
template <class Form>
constexpr int kLoadRows = Form::kFields == 1 ? 8 : 4;
/// The centres in a thread under Weighing::spread. Otherwise they are as many as it loads.
constexpr int kSpreadRows = 2;
/// On a multiprocessor.
template <class Form>
constexpr int kBlocks = Form::kFields == 1 ? 6 : 4;

struct Arguments {
  Bilateral job;
  LayeredTiling tiling;
  int piece_height;
};

template <class Form, int kCount>
struct Centres {
  /// Adds kTaps taps down a column, from `dy`. `points` is the first centre's first neighbour.
  template <int kTaps>
  __device__ void add_taps(const Bilateral& job, const Point<Form>* points, float dx_squared,
                           float dy) {
    float space[kTaps];
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap, ++dy)
      space[tap] = job.space_factor * (dx_squared + dy * dy);
#pragma unroll
    for (int row = 0; row < kCount + kTaps - 1; ++row) {
      const Point<Form> point = points[row * kPitch];
      if constexpr (kIsKeyed<Form>) seen += point[Form::kValues];
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        if (const int tap = row - i; tap >= 0 && tap < kTaps) {
          add_tap<Form>(runs[i], own[i], point,
                        weight_between<Form>(own[i], point, space[tap], job.range_factor));
        }
      }
    }
  }

  __device__ void add_column(const Bilateral& job, const Point<Form>* points, int dx, int first_dy,
                             int taps) {
    const auto dx_squared = static_cast<float>(dx * dx);
    auto dy = static_cast<float>(first_dy);
    run_taps += max(taps, 0);
#pragma unroll 1
    for (; taps >= 4; taps -= 4, dy += 4, points += 4 * kPitch)
      add_taps<4>(job, points, dx_squared, dy);
#pragma unroll 1
    for (; taps > 0; --taps, ++dy, points += kPitch) add_taps<1>(job, points, dx_squared, dy);
    if (run_taps >= kBilateralRunTaps) end_run();
  }

  __device__ void end_run() {
    run_taps = 0;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
#pragma unroll
      for (int c = 0; c <= Form::kValues; ++c) carry(totals[i][c], runs[i][c]);
    }
  }

  Point<Form> own[kCount];
  Sums<Form> runs[kCount] = {};
  Sums<Form> totals[kCount] = {};
  int run_taps = 0;
  /// Counts the present pixels of all the windows together.
  float seen = 0;
};

/// A column's pixels, and their guide.
template <class Form, int kCount>
struct Pixels {
  __device__ Pixels(const Bilateral& job, const Column<kCount>& column) {
    column.read(job.input, samples);
    if constexpr (kIsKeyed<Form>) column.read(job.guide, guide);
  }

  __device__ Point<Form> point(const Encoding& encoding, int row) const {
    return Form::encode(encoding, samples[row], guide[row]);
  }

  Channels<Form::kValues> samples[kCount];
  Channels<Form::kKeys> guide[kCount] = {};
};

/// Reads single points, for a thread that is on its own.
template <class Form>
struct PointsAround {
  __device__ Point<Form> operator()(int dx, int dy) const {
    if (in_tile != nullptr) return in_tile[dy * kPitch + dx];
    const int x = job.x_axis.fold(centre.x + dx);
    const int y = job.y_axis.fold(job.top + centre.y + dy);
    return Form::encode(Encoding(job), read<Form::kValues>(job.input, x, y),
                        read<Form::kKeys>(job.guide, x, y));
  }

  template <int kCount>
  __device__ Channels<kCount> read(const InputRaster& raster, int x, int y) const {
    Channels<kCount> samples;
#pragma unroll
    for (int c = 0; c < kCount; ++c)
      samples[c] = x == kFilled || y == kFilled
                       ? job.fill
                       : raster.value(centre.picture, y, x, centre.channel + c);
    return samples;
  }

  const Bilateral& job;
  Site centre;
  /// The centre in shared memory, if all of the window is there.
  const Point<Form>* in_tile;
};

/// A barrier must follow.
template <class Form>
__device__ void load_piece(const Bilateral& job, const Site& corner, int rows, Point<Form>* tile) {
  constexpr int kWarpsAcross = kPitch / kWarpSize;
  const auto column = static_cast<int>(threadIdx.x % kPitch);
#pragma unroll 1
  for (int row = warp_index() / kWarpsAcross * kLoadRows<Form>; row < rows;
       row += kWarps / kWarpsAcross * kLoadRows<Form>) {
    const Pixels<Form, kLoadRows<Form>> pixels(
        job, {job, {corner.picture, corner.x + column, corner.y + row, corner.channel}});
#pragma unroll
    for (int i = 0; i < kLoadRows<Form>; ++i)
      tile[(row + i) * kPitch + column] = pixels.point(Encoding(job), i);
  }
}

template <class Form, int kCount>
__device__ void add_windows(const Arguments& arguments, const Site& corner,
                            Centres<Form, kCount>& centres) {
  const Bilateral& job = arguments.job;
  auto* tile = shared_memory<Point<Form>>();
  const int radius = job.radius;
  const int row = warp_index() * kCount;
  for (int y = -radius; y <= radius; y += arguments.piece_height) {
    const int last_dy = min(y + arguments.piece_height - 1, radius);
    for (int x = -radius; x <= radius; x += kPieceWidth) {
      __syncthreads();
      load_piece<Form>(job, {corner.picture, corner.x + x, corner.y + y, corner.channel},
                       kWarps * kCount + last_dy - y, tile);
      __syncthreads();
      if (corner.y + row >= job.height) continue;
      const Point<Form>* points = tile + row * kPitch + lane_index();
#pragma unroll 1
      for (int dx = x; dx < x + kPieceWidth && dx <= radius; ++dx, ++points) {
        const int reach = job.reach(dx);
        const int dy = max(y, -reach);
        centres.add_column(job, points + (dy - y) * kPitch, dx, dy, min(last_dy, reach) - dy + 1);
      }
    }
  }
  centres.end_run();
}

template <class Form, int kCount>
__device__ void redo_in_doubles(const Arguments& arguments, const Site& top,
                                Centres<Form, kCount>& centres) {
  const Bilateral& job = arguments.job;
  const bool is_one_piece = 2 * job.radius < min(kPieceWidth, arguments.piece_height);
  const int first = (warp_index() * kCount + job.radius) * kPitch + lane_index() + job.radius;
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    Sums<Form>& sums = centres.totals[i];
    sums[Form::kValues] += centres.seen * kTraceOfPresence;
    const Site centre = {top.picture, top.x, top.y + i, top.channel};
    if (!needs_doubles(job, sums) || centre.x >= job.width || centre.y >= job.height) continue;
    const auto* in_tile =
        is_one_piece ? shared_memory<Point<Form>>() + first + i * kPitch : nullptr;
    sums = exact_sums<Form>(job, PointsAround<Form>{job, centre, in_tile});
  }
}

template <class Form, int kCount>
__global__ void __launch_bounds__(kWarps* kWarpSize, kBlocks<Form>)
    kernel(const __grid_constant__ Arguments arguments) {
  const Bilateral& job = arguments.job;
  const Site corner = arguments.tiling.corner();
  const Site top = {corner.picture, corner.x + lane_index(), corner.y + warp_index() * kCount,
                    corner.channel};
  const Column<kCount> column(job, top);
  Centres<Form, kCount> centres;
  follow_previous_kernel();
  const Pixels<Form, kCount> pixels(job, column);
#pragma unroll
  for (int i = 0; i < kCount; ++i) centres.own[i] = pixels.point(Encoding(job), i);

  add_windows(arguments, corner, centres);
  if constexpr (kIsKeyed<Form>) redo_in_doubles(arguments, top, centres);

  // Reading the pixels again spares the registers.
  Pixels<Form, kCount> results(job, column);
#pragma unroll
  for (int i = 0; i < kCount; ++i)
    results.samples[i] =
        Form::decode(Encoding(job), results.samples[i], results.guide[i], centres.totals[i]);
#pragma unroll
  for (int c = 0; c < Form::kValues; ++c) {
    write_column<kCount>(job, {top.picture, top.x, top.y, top.channel + c},
                         [&](int i) { return results.samples[i][c]; });
  }
}

template <class Form, int kCount>
void run(const Gpu& gpu, const Bilateral& job, const Stream& stream) {
  constexpr int kTileRows = kWarps * kCount;
  constexpr int kRowBytes = kPitch * sizeof(Point<Form>);
  constexpr int kMostRows = kMostSharedBytes / kRowBytes / kLoadRows<Form> * kLoadRows<Form>;
  const int side = 2 * job.radius + 1;
  const int piece_height = piece_of(side, std::min(kMostRows - kTileRows, kBilateralRunTaps) + 1);
  const Shape shape = {job.width, job.height, 1, job.pictures};
  const Arguments arguments = {job, {shape, kWarpSize, kTileRows, job.groups()}, piece_height};
  const int shared_bytes = round_up(kTileRows + piece_height - 1, kLoadRows<Form>) * kRowBytes;
  launch(kernel<Form, kCount>, {arguments.tiling.blocks, kWarps * kWarpSize, shared_bytes}, gpu,
         stream, arguments);
}

}  // namespace

bool bilateral_gathered(const Gpu& gpu, const Bilateral& job, Weighing weighing,
                        const Stream& stream) {
  if (weighing == Weighing::gathered) {
    with_fastest_form(
        job, [&](auto form) { run<decltype(form), kLoadRows<decltype(form)>>(gpu, job, stream); });
    return true;
  }
  const std::int64_t blocks =
      job.groups() *
      Tiling::count_of({job.width, job.height, 1, job.pictures}, kWarpSize, kWarps * kSpreadRows);
  // The smallest windows are over sooner in pairs.
  if (blocks > 2 * gpu.multiprocessors || (job.radius < 3 && !job.is_keyed)) return false;
  with_fastest_form(job, [&](auto form) { run<decltype(form), kSpreadRows>(gpu, job, stream); });
  return true;
}

}  // namespace pixkern::cuda
