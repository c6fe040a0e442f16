// Each window's own sums, in doubles: for tiny templates, for a few scores, and where the
// transforms leave a doubt.
//
// With windows enough to fill the GPU a thread takes one, so that a warp shares its taps. With
// fewer, a team of up to a block shares each. Arithmetic in doubles limits the speed.
#include <algorithm>

#include "cuda/match/pictures.cuh"
#include "cuda/match/steps.hpp"
#include "cuda/stage_runner.cuh"
#include "cuda/views.cuh"

namespace pixkern::cuda::match {
namespace {

constexpr int kThreads = 512;
constexpr int kBlocksPerMultiprocessor = 2;
constexpr int kLeastTermsOfThread = 8;

struct Arguments {
  Pictures pictures;
  Destination output;
  Planes<const double> taps;
  const TemplateSummary* summary;
  Score score;
  Wholeness whole;
  Doubts doubts;
  std::int64_t windows;
};

/// A thread takes every so many columns and rows of the template, from its own on.
struct Share {
  __device__ Share(int team, int width) {
    const auto rank = static_cast<int>(threadIdx.x % team);
    while (across < team && 2 * across <= width) across *= 2;
    down = team / across;
    x = rank % across;
    y = rank / across;
  }

  int across = 1;
  int down;
  int x;
  int y;
};

template <class Pixel, bool kIsSubtracted>
__device__ DirectSums sum_channel(const Arguments& arguments, Place window, int channel,
                                  const Share& share) {
  const TemplateSummary& summary = *arguments.summary;
  const auto row_at = [&](int y) {
    return arguments.pictures.row<Pixel>(window.image, window.y + y, channel);
  };
  const bool has_pivots = is_centred(arguments.score);
  const double pivot = has_pivots ? row_at(summary.first_y)[window.x + summary.first_x] : Pixel{};
  const double tap_pivot = has_pivots ? summary.pivots[channel] : 0;
  DirectSums sums;
  // A NaN settles the score.
  for (int y = share.y; y < arguments.taps.height && !isnan(sums.squares); y += share.down) {
    const PictureRow<Pixel> samples = row_at(y);
    const double* taps = arguments.taps.row(channel, y);
#pragma unroll 4
    for (int x = share.x; x < arguments.taps.width; x += share.across) {
      const double tap = taps[x];
      const double sample = samples[window.x + x];
      if (!isnan(tap)) sums.add(kIsSubtracted, 0, sample - pivot, tap - tap_pivot);
    }
  }
  return sums;
}

__device__ DirectSums sum_window(const Arguments& arguments, Place window, const Share& share) {
  DirectSums total;
#pragma unroll 1
  for (int channel = 0; channel < arguments.pictures.channels; ++channel) {
    DirectSums part = with_pixel(arguments.pictures.type, [&](auto pixel) {
      using Pixel = decltype(pixel);
      return is_distance(arguments.score)
                 ? sum_channel<Pixel, true>(arguments, window, channel, share)
                 : sum_channel<Pixel, false>(arguments, window, channel, share);
    });
    const double sum = part.sums[0];
#pragma unroll
    for (int i = 0; i < kMaxChannels; ++i) part.sums[i] = i == channel ? sum : 0;
    total.add(part);
  }
  return total;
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

template <class Index>
__device__ Place place_of(Index window, const Destination& output) {
  const Index row = window / output.samples;
  const Index image = row / output.height;
  return {static_cast<int>(image), static_cast<int>(window - row * output.samples),
          static_cast<int>(row - image * output.height)};
}

__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    sum_directly(const __grid_constant__ Arguments arguments) {
  const auto& [count, listed] = arguments.doubts;
  follow_previous_kernel();
  const std::int64_t windows = listed == nullptr ? arguments.windows : *count;
  const int threads = static_cast<int>(gridDim.x) * kThreads;
  const int most_in_team = arguments.taps.width * arguments.taps.height / kLeastTermsOfThread;
  int team = 1;
  while (team < kThreads && 2 * team <= most_in_team && 2 * team * windows <= threads) team *= 2;
  std::int64_t first = blockIdx.x * (kThreads / team);
  if (first >= windows) return;
  const Share share(team, arguments.taps.width);
  const Scorer scorer(arguments.score, arguments.whole, *arguments.summary);
  for (; first < windows; first += threads / team) {
    const std::int64_t index = min(first + threadIdx.x / team, windows - 1);
    const std::int64_t number = listed == nullptr ? index : listed[index];
    const Place window = number <= kHighest<unsigned>
                             ? place_of(static_cast<unsigned>(number), arguments.output)
                             : place_of(number, arguments.output);
    const DirectSums sums = sum_over_team(sum_window(arguments, window, share), team);
    if (threadIdx.x % team == 0 && first + threadIdx.x / team < windows)
      reinterpret_cast<float*>(arguments.output.row(window.image, window.y))[window.x] =
          scorer(sums);
  }
}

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
  launch(sum_directly,
         {work.gpu.multiprocessors * kBlocksPerMultiprocessor, kThreads,
          kThreads / kWarpSize * int{sizeof(DirectSums)}},
         work.gpu, work.stream,
         Arguments{Pictures::of(job),
                   Destination::of(job.output),
                   {pattern.taps, job.width(), job.height()},
                   pattern.summary,
                   job.score,
                   Wholeness::of(job),
                   doubts,
                   job.output.shape.samples()});
}

}  // namespace pixkern::cuda::match
