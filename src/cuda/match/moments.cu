// Scores windows from the transforms' sums, and from moments that slide down a strip of the
// picture.
//
// Sliding subtracts, which leaves errors; they are bounded as they grow. Counts have none, and so
// tell which windows are flat, or not finite. Where a step in the strip leaves many quiet windows
// in doubt, it slides again with only the samples near their level. Instruction issue limits the
// speed.
#include <algorithm>

#include "cuda/chosen.cuh"
#include "cuda/match/sliding_columns.cuh"
#include "cuda/match/steps.hpp"
#include "cuda/views.cuh"

namespace pixkern::cuda::match {
namespace {

constexpr int kMostThreads = 512;
constexpr int kMostWarps = kMostThreads / kWarpSize;
/// A bit for each of a thread's rows.
using RowSet = std::uint64_t;
constexpr int kMostRows = 64;
constexpr int kMostPasses = 4;
/// So that every sample which the transforms leave out is a stray.
constexpr double kWidestReach = fft::kWildest / 2;

struct Arguments : Windows {
  Destination output;
  Transformed transformed;
  const TemplateSummary* summary;
  Doubts doubts;
  Tiling tiling;
  Score score;
  Wholeness whole;
  /// The largest magnitude of the pixels' type.
  double range;
  /// What a thread's sums may be out by.
  double error_of_wear;
  bool is_masked;
};

/// The bounds on the transforms' errors in the tile that holds a window.
struct TileErrors {
  TileErrors() = default;
  __device__ TileErrors(const Arguments& arguments, Place window) {
    const FftTiling& tiles = arguments.transformed.tiling;
    const Survey* surveys = arguments.transformed.surveys;
    const int row = window.y / tiles.y.step;
    index = (window.image * tiles.down + row) * tiles.across + window.x / (2 * tiles.x.step);
    end = (row + 1) * tiles.y.step;
    // A survey drops the lower half of a magnitude.
    const double peak =
        surveys == nullptr ? arguments.range : __uint_as_float(surveys[index].loudest | 0xFFFF);
    const double count = arguments.summary->count;
    const double share = transform_error<double>(count);
    const double largest_square = arguments.pictures.channels * peak * peak;
    noise = share * share * largest_square;
    masked_error = masked_spread_error(count, largest_square);
  }

  int index = 0;
  /// The first row beneath it.
  int end = 0;
  double noise = 0;
  double masked_error = 0;
};

/// `own` is the window's place in the first plane of the transforms' sums.
template <int kChannels>
__device__ __forceinline__ SharedSums<kChannels> masked_sums(const Arguments& arguments,
                                                             const double* own,
                                                             const TileErrors& tile) {
  const Transformed& transformed = arguments.transformed;
  SharedSums<kChannels> sums = {};
  sums.squares = own[transformed.plane];
#pragma unroll
  for (int channel = 0; channel < kChannels; ++channel) {
    if (channel >= arguments.pictures.channels) break;
    sums.sums[channel] = own[(2 + channel) * transformed.plane];
    if (transformed.pivots != nullptr)
      sums.pivots[channel] = transformed.pivots[channel * transformed.tiling.count + tile.index];
  }
  sums.error = tile.masked_error;
  if (arguments.whole.pixels) sums.round_if_sure();
  return sums;
}

template <int kChannels>
__device__ __forceinline__ SharedSums<kChannels> slid_sums(const Arguments& arguments,
                                                           const Moments<kChannels>& box,
                                                           const double (&pivots)[kChannels]) {
  SharedSums<kChannels> sums = {};
#pragma unroll
  for (int channel = 0; channel < kChannels; ++channel) {
    sums.pivots[channel] = pivots[channel];
    sums.sums[channel] = box.sums[channel];
  }
  sums.squares = box.holes != 0 ? NAN : box.squares;
  const double wear = __hiloint2double(static_cast<int>(box.wear), 0);
  sums.error = arguments.error_of_wear * wear * (threadIdx.x + 1);
  return sums;
}

template <int kChannels>
__device__ __forceinline__ SharedSums<kChannels> flat_sums(const Pictures& pictures, Place window) {
  SharedSums<kChannels> sums = {};
#pragma unroll
  for (int channel = 0; channel < kChannels; ++channel) {
    if (channel < pictures.channels)
      sums.pivots[channel] = pictures.sample(window.image, window.y, window.x, channel);
  }
  return sums;
}

/// From the sums over a warp's lanes so far, to those over the block's threads.
template <int kChannels>
__device__ __forceinline__ Moments<kChannels> block_prefix(Moments<kChannels> box, int warp,
                                                           int y) {
  // Rows take turns, so that each needs only one barrier.
  __shared__ Moments<kChannels> totals[2][kMostWarps];
  if (lane_index() == kWarpSize - 1) totals[y % 2][warp] = box;
  __syncthreads();
  for (int earlier = 0; earlier < warp; ++earlier) box.add(totals[y % 2][earlier]);
  return box;
}

/// What a pass over a strip leaves.
struct Outcome {
  RowSet doubted;
  /// As in Moments. The block's last thread has that of all.
  unsigned wear;
};

/// Scores the `wanted` windows of column `x`.
template <int kChannels>
__device__ __forceinline__ Outcome pass_over(const Arguments& arguments, Place corner, int x,
                                             int rows, const Focus& focus, RowSet wanted) {
  const Transformed& transformed = arguments.transformed;
  const Destination& output = arguments.output;
  const int warp = warp_index();
  const bool slides = !arguments.is_masked || !arguments.is_exact;
  SlidingColumns<kChannels> columns(arguments, corner, x, focus);
  if (slides) columns.start();
  const Scorer scorer(arguments.score, arguments.whole, *arguments.summary);
  Outcome outcome = {};
  TileErrors tile;
  for (int y = 0; y < rows; ++y) {
    const Place window = {corner.image, x, corner.y + y};
    const bool is_wanted = (wanted >> y & 1) != 0;
    const double* own =
        transformed.sums + (window.image * output.height + window.y) * transformed.pitch + x;
    const double cross = is_wanted ? __ldcs(own) : 0;
    if (is_wanted && window.y >= tile.end) tile = {arguments, window};
    const auto box = slides ? block_prefix(columns.move_to(y), warp, y) : Moments<kChannels>{};
    outcome.wear = box.wear;
    if (!is_wanted) continue;
    const bool is_flat = !arguments.is_exact && box.changes == 0 && box.holes == 0;
    auto sums = is_flat               ? flat_sums<kChannels>(arguments.pictures, window)
                : arguments.is_masked ? masked_sums<kChannels>(arguments, own, tile)
                                      : slid_sums(arguments, box, columns.pivots);
    if (!is_flat && box.strays != 0) sums.error = HUGE_VAL;
    sums.cross = cross;
    sums.noise = tile.noise;
    const Verdict verdict = scorer(sums);
    reinterpret_cast<float*>(output.row(window.image, window.y))[x] = verdict.score;
    if (!verdict.is_trusted) outcome.doubted |= RowSet{1} << y;
  }
  return outcome;
}

/// Moves the focus to a doubted window, unless direct sums of them all would cost less than a pass.
__device__ bool try_refocus(const Arguments& arguments, Place corner, const Outcome& outcome,
                            Focus& focus) {
  __shared__ unsigned count;
  __shared__ unsigned last;
  __shared__ unsigned wear;
  if (threadIdx.x == blockDim.x - 1) {
    count = last = 0;
    wear = outcome.wear;
  }
  __syncthreads();
  if (outcome.doubted != 0) {
    const auto doubted = static_cast<long long>(outcome.doubted);
    atomicAdd(&count, __popcll(doubted));
    atomicMax(&last, (__ffsll(doubted) - 1) * kMostThreads + threadIdx.x);
  }
  __syncthreads();
  constexpr double kTermsOfPass = 30.0 * kMostRows * kMostThreads;
  const int x = corner.x + static_cast<int>(last % kMostThreads) + 1 - arguments.heads;
  const int y = corner.y + static_cast<int>(last / kMostThreads);
  // About a hundredth of the largest step that the pass took in.
  const double reach = sqrt(0x1p-22 * __hiloint2double(static_cast<int>(wear), 0));
  const bool must_narrow = focus.reach == kWidestReach || (x == focus.x && y == focus.y);
  focus = {x, y, must_narrow ? fmin(reach, focus.reach) : focus.reach};
  return count * arguments.summary->count > kTermsOfPass;
}

template <int kChannels>
__global__ void __launch_bounds__(kMostThreads, kChannels == 1 ? 2 : 1)
    score_windows(const __grid_constant__ Arguments arguments) {
  const Destination& output = arguments.output;
  const Place corner = arguments.tiling.place(static_cast<int>(blockIdx.x));
  const int x = corner.x + static_cast<int>(threadIdx.x) + 1 - arguments.heads;
  const int rows = min(output.height - corner.y, arguments.tiling.tile_rows);
  Outcome outcome = {x >= corner.x && x < output.samples ? ~RowSet{0} : 0, 0};
  Focus focus = {corner.x, corner.y, kWidestReach};
  const int passes = arguments.is_masked || arguments.is_exact ? 1 : kMostPasses;
  follow_previous_kernel();
#pragma unroll 1
  for (int pass = 1;; ++pass) {
    outcome = pass_over<kChannels>(arguments, corner, x, rows, focus, outcome.doubted);
    if (pass == passes || !try_refocus(arguments, corner, outcome, focus)) break;
  }
  for (int y = 0; y < rows && __any_sync(~0U, outcome.doubted >> y != 0); ++y) {
    const bool is_doubted = (outcome.doubted >> y & 1) != 0;
    const unsigned place = append_if(is_doubted, arguments.doubts.count);
    if (!is_doubted) continue;
    arguments.doubts.windows[place] =
        (corner.image * output.height + corner.y + y) * output.samples + x;
  }
}

}  // namespace

void score_moments(const Work& work, const Summarised& pattern, const Transformed& transformed,
                   Doubts doubts) {
  const Matching& job = work.job;
  const Shape& shape = job.output.shape;
  const bool is_grey = job.channels() == 1;
  const int threads = job.width() <= 2 * kWarpSize ? kMostThreads / 2 : kMostThreads;
  const int heads = std::min(divide_up(job.width(), 2), threads / 2);
  const int columns = threads - heads + 1;
  // A strip first sums a whole window, so strips are as tall as one wave of them allows.
  const int resident = work.gpu.multiprocessors * (is_grey ? 2 : 1) * kMostThreads / threads;
  const std::int64_t down = resident / Tiling::count_of(shape, columns, shape.height);
  const auto rows = static_cast<int>(std::clamp<std::int64_t>(
      divide_up(shape.height, std::max<std::int64_t>(down, 1)), 4, kMostRows));
  const double range = std::max(-lowest_of(job.input.type), highest_of(job.input.type));
  const double span = highest_of(job.input.type) - lowest_of(job.input.type);
  const double squares = span * span * job.channels() * job.height();
  const bool is_exact =
      squares * job.width() < 0x1p46 && squares * (job.width() + 2 * threads) < 0x1p53;
  const double roundings =
      1.0 * job.channels() * std::max(divide_up(job.width(), heads), 2) * (job.height() + 2 * rows);
  const Tiling tiling(shape, columns, rows);
  launch(is_grey ? score_windows<1> : score_windows<kMaxChannels>, {tiling.count, threads, 0},
         work.gpu, work.stream,
         Arguments{{Pictures::of(job), job.width(), job.height(), heads, is_exact},
                   Destination::of(job.output),
                   transformed,
                   pattern.summary,
                   doubts,
                   tiling,
                   job.score,
                   Wholeness::of(job),
                   range,
                   0x1p-53 * roundings,
                   job.mask.has_value()});
}

}  // namespace pixkern::cuda::match
