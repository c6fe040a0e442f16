// Each window's own sums, in doubles: for small templates, for a few scores, and where the
// transforms leave a doubt.
//
// Windows come in stacks, which share the samples as they pass down a column of the template. With
// stacks enough to fill the GPU a thread takes one, so that a warp shares its taps. With fewer, a
// team of up to a block shares each, and with fewer still, several teams take a slice of it each.
// Arithmetic in doubles limits the speed.
#include <algorithm>

#include "cuda/match/pictures.cuh"
#include "cuda/match/steps.hpp"
#include "cuda/stage_runner.cuh"
#include "cuda/views.cuh"

namespace pixkern::cuda::match {
namespace {

constexpr int kThreads = 256;
constexpr int kLeastTermsOfThread = 8;
/// Fewer would not repay the launch that adds the slices.
constexpr int kLeastTermsOfSlice = 32 * kThreads;

constexpr int blocks_per_multiprocessor(int channels) { return channels == 1 ? 3 : 2; }

struct Arguments {
  Pictures pictures;
  Destination output;
  Planes<const double> taps;
  const TemplateSummary* summary;
  Score score;
  Wholeness whole;
  Doubts doubts;
  /// Of the whole output.
  std::int64_t stacks;
  /// A power of two. If there are several, their sums go to `parts`, with a row for each window.
  int slices;
  DirectSums* parts;
};

/// A thread takes every so many columns of the template, from its own on, in a band of its rows.
struct Share {
  __device__ Share(int rank, int sharers, int width, int height) {
    while (across < sharers && 2 * across <= width) across *= 2;
    const int rows = divide_up(height, sharers / across);
    x = rank % across;
    top = min(rank / across * rows, height);
    bottom = min(top + rows, height);
  }

  int across = 1;
  int x;
  int top;
  int bottom;
};

/// Adds to the first of each window's `sums`, whatever the channel.
template <class Pixel, bool kIsSubtracted>
__device__ __forceinline__ void add_channel(const Arguments& arguments, Place stack, int channel,
                                            const Share& share, DirectSums (&sums)[kStackRows]) {
  const TemplateSummary& summary = *arguments.summary;
  const PictureColumn<Pixel> corner(arguments.pictures, stack.image, stack.y, stack.x, channel);
  const bool has_pivots = !kIsSubtracted && is_centred(arguments.score);
  const double tap_pivot = has_pivots ? summary.pivots[channel] : 0;
  double pivots[kStackRows] = {};
  if (has_pivots) {
    auto column = corner.moved(summary.first_x, summary.first_y);
#pragma unroll
    for (double& pivot : pivots) pivot = column.next();
  }
  const auto band = corner.moved(0, share.top);
#pragma unroll 1
  for (int x = share.x; x < arguments.taps.width; x += share.across) {
    auto column = band.moved(x, 0);
    const double* taps = arguments.taps.row(channel, share.top) + x;
    double samples[kStackRows];
#pragma unroll
    for (int row = 1; row < kStackRows; ++row) samples[row] = column.next();
#pragma unroll kStackRows
    for (int y = share.top; y < share.bottom; ++y, taps += arguments.taps.width) {
#pragma unroll
      for (int row = 1; row < kStackRows; ++row) samples[row - 1] = samples[row];
      samples[kStackRows - 1] = column.next();
      const double tap = __ldg(taps);
      if (isnan(tap)) continue;
#pragma unroll
      for (int row = 0; row < kStackRows; ++row)
        sums[row].add(kIsSubtracted, 0, samples[row] - pivots[row], tap - tap_pivot);
    }
    // A NaN settles a score.
    bool is_settled = true;
#pragma unroll
    for (const DirectSums& window : sums) is_settled &= isnan(window.squares);
    if (is_settled) return;
  }
}

template <int kChannels>
__device__ __forceinline__ void sum_stack(const Arguments& arguments, Place stack,
                                          const Share& share, DirectSums (&sums)[kStackRows]) {
  // Each channel's sum moves up as the one before it begins.
#pragma unroll 1
  for (int channel = kChannels == 1 ? 0 : arguments.pictures.channels - 1; channel >= 0;
       --channel) {
#pragma unroll
    for (DirectSums& window : sums) {
#pragma unroll
      for (int i = kChannels - 1; i > 0; --i) window.sums[i] = window.sums[i - 1];
      window.sums[0] = 0;
    }
    with_pixel(arguments.pictures.type, [&](auto pixel) {
      using Pixel = decltype(pixel);
      is_distance(arguments.score)
          ? add_channel<Pixel, true>(arguments, stack, channel, share, sums)
          : add_channel<Pixel, false>(arguments, stack, channel, share, sums);
    });
  }
}

/// A team's first thread gets the sum.
__device__ DirectSums sum_over_team(DirectSums sums, int team) {
  sums = stages::sum_over_lanes(sums, min(team, kWarpSize));
  if (team <= kWarpSize) return sums;
  auto* warps = shared_memory<DirectSums>() + threadIdx.x / kWarpSize;
  __syncthreads();
  if (lane_index() == 0) *warps = sums;
  __syncthreads();
  for (int i = 1; i < team / kWarpSize && threadIdx.x % team == 0; ++i) sums.add(warps[i]);
  return sums;
}

/// From a number in row order.
template <class Index>
__device__ Place place_of(Index number, int width, int height) {
  const Index row = number / width;
  const Index image = row / height;
  return {static_cast<int>(image), static_cast<int>(number - row * width),
          static_cast<int>(row - image * height)};
}

__device__ Place stack_at(const Arguments& arguments, std::int64_t index) {
  const int width = arguments.output.samples;
  const int height = arguments.output.height;
  if (const unsigned* listed = arguments.doubts.stacks)
    return place_of(listed[index], width, height);
  const int down = divide_up(height, kStackRows);
  const Place place = index <= kHighest<unsigned>
                          ? place_of(static_cast<unsigned>(index), width, down)
                          : place_of(index, width, down);
  return {place.image, place.x, place.y * kStackRows};
}

__device__ __forceinline__ void leave_slice(const Arguments& arguments, Place stack, int rows,
                                            int slice, const DirectSums (&sums)[kStackRows]) {
  const Destination& output = arguments.output;
#pragma unroll
  for (int row = 0; row < kStackRows; ++row) {
    const int window = (stack.image * output.height + stack.y + row) * output.samples + stack.x;
    if (row < rows) arguments.parts[window * arguments.slices + slice] = sums[row];
  }
}

template <int kChannels>
__global__ void __launch_bounds__(kThreads, blocks_per_multiprocessor(kChannels))
    sum_directly(const __grid_constant__ Arguments arguments) {
  const Destination& output = arguments.output;
  follow_previous_kernel();
  const unsigned* count = arguments.doubts.count;
  const std::int64_t stacks = count == nullptr ? arguments.stacks : *count;
  const auto slice = static_cast<int>(blockIdx.x % arguments.slices);
  const int threads = static_cast<int>(gridDim.x / arguments.slices) * kThreads;
  const int most_in_team = arguments.taps.width * arguments.taps.height / kLeastTermsOfThread;
  int team = 1;
  while (team < kThreads && 2 * team <= most_in_team && 2 * team * stacks <= threads) team *= 2;
  std::int64_t first = blockIdx.x / arguments.slices * (kThreads / team);
  if (first >= stacks) return;
  const Share share(slice * team + static_cast<int>(threadIdx.x % team), team * arguments.slices,
                    arguments.taps.width, arguments.taps.height);
  const Scorer scorer(arguments.score, arguments.whole, *arguments.summary);
  for (; first < stacks; first += threads / team) {
    const std::int64_t index = first + threadIdx.x / team;
    const Place stack = stack_at(arguments, min(index, stacks - 1));
    DirectSums sums[kStackRows];
    sum_stack<kChannels>(arguments, stack, share, sums);
    if (team > 1) {
#pragma unroll
      for (DirectSums& window : sums) window = sum_over_team(window, team);
    }
    const int rows = threadIdx.x % team == 0 && index < stacks ? output.height - stack.y : 0;
    if (arguments.slices > 1) {
      leave_slice(arguments, stack, rows, slice, sums);
      continue;
    }
    std::uint8_t* score = output.row(stack.image, stack.y) + 4 * std::int64_t{stack.x};
#pragma unroll
    for (int row = 0; row < kStackRows; ++row, score += output.row_stride)
      if (row < rows) *reinterpret_cast<float*>(score) = scorer(sums[row], kChannels);
  }
}

/// Its pictures are windows, and its columns their slices.
struct SliceStage {
  using Total = DirectSums;

  __device__ DirectSums operator()(const Run& run) const {
    DirectSums total;
    for (int slice = run.first; slice < run.end; slice += run.step)
      total.add(arguments.parts[run.picture * arguments.slices + slice]);
    return total;
  }

  __device__ void finish(int number, const DirectSums& total) const {
    const Destination& output = arguments.output;
    const Place window = place_of(number, output.samples, output.height);
    reinterpret_cast<float*>(output.row(window.image, window.y))[window.x] =
        Scorer(arguments.score, arguments.whole, *arguments.summary)(total);
  }

  Arguments arguments;
};

}  // namespace

Summarised::Summarised(const Work& work)
    : memory(work.gpu.allocate(std::int64_t{sizeof *summary} + 8 * work.job.pattern.shape.samples(),
                               work.stream)),
      summary(static_cast<TemplateSummary*>(memory.get())),
      taps(reinterpret_cast<double*>(summary + 1)) {
  summarise(stages::Runner{work.gpu, work.stream},
            TemplatePixels::of(work.job.pattern, work.job.mask), taps, summary);
}

void score_directly(const Work& work, const Summarised& pattern, Doubts doubts) {
  const Matching& job = work.job;
  const int resident = work.gpu.multiprocessors * blocks_per_multiprocessor(job.channels());
  const std::int64_t stacks = Tiling::count_of(job.output.shape, 1, kStackRows);
  const std::int64_t windows = job.output.shape.samples();
  const std::int64_t most_slices =
      doubts.count == nullptr ? std::min(resident / stacks, job.area() / kLeastTermsOfSlice) : 1;
  int slices = 1;
  while (2 * slices <= most_slices) slices *= 2;
  constexpr int kSumsBytes = sizeof(DirectSums);
  const auto parts =
      slices > 1 ? work.gpu.allocate(kSumsBytes * slices * windows, work.stream) : nullptr;
  const Arguments arguments = {Pictures::of(job),
                               Destination::of(job.output),
                               {pattern.taps, job.width(), job.height()},
                               pattern.summary,
                               job.score,
                               Wholeness::of(job),
                               doubts,
                               stacks,
                               slices,
                               static_cast<DirectSums*>(parts.get())};
  launch(job.channels() == 1 ? sum_directly<1> : sum_directly<kMaxChannels>,
         {resident / slices * slices, kThreads, kThreads / kWarpSize * kSumsBytes}, work.gpu,
         work.stream, arguments);
  if (slices > 1)
    stages::Runner{work.gpu, work.stream}.total({slices, 1, 1, windows}, SliceStage{arguments});
}

}  // namespace pixkern::cuda::match
