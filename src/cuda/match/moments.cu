// Scores windows from the transforms' sums, and from moments that slide down a strip of the
// picture.
//
// Sliding subtracts, which leaves errors; they are bounded as they grow. A second launch takes care
// over strips with many windows in doubt. It keeps counts, which have no error, and so tell which
// windows are flat or not finite; then it slides again with only the samples near the level of
// those that remain. Instruction issue limits the speed.
#include <algorithm>

#include "cuda/chosen.cuh"
#include "cuda/match/window_sums.cuh"

namespace pixkern::cuda::match {
namespace {

constexpr int kMostThreads = 512;
constexpr int kMostWarps = kMostThreads / kWarpSize;
constexpr int kMostRows = 64;
constexpr int kMostPasses = 4;
/// So that every sample which the transforms leave out is a stray.
constexpr double kWidestReach = fft::kWildest / 2;
/// The upper half of its square. Without counts, such wear is all that tells of a stray.
constexpr unsigned kWildWear = (1023 + 118) << 20;
static_assert(kWidestReach * kWidestReach == 0x1p118);

/// From the sums over a warp's lanes so far, to those over the block's threads.
template <int kChannels>
__device__ __forceinline__ Moments<kChannels> block_prefix(Moments<kChannels> box, int warp,
                                                           int y) {
  // Rows take turns, so that each needs only one barrier.
  __shared__ Moments<kChannels> totals[2][kMostWarps];
  if (lane_index() == kWarpSize - 1) totals[y % 2][warp] = box;
  __syncthreads();
#pragma unroll 1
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
template <int kChannels, bool kIsCareful>
__device__ __forceinline__ Outcome pass_over(const StripArguments& arguments, Place corner, int x,
                                             int rows, const Focus& focus, RowSet wanted,
                                             Score score) {
  const Transformed& transformed = arguments.transformed;
  const Destination& output = arguments.output;
  const int warp = warp_index();
  const bool slides = !arguments.is_masked || !arguments.is_exact;
  SlidingColumns<kChannels, kIsCareful> columns(arguments, corner, x, focus);
  if (slides) columns.start();
  const Scorer scorer(score, arguments.whole, *arguments.summary);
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
    auto sums = moments_of<kIsCareful>(arguments, window, own, tile, box, columns.pivots);
    sums.cross = cross;
    sums.noise = tile.noise;
    const Verdict verdict = scorer(sums);
    reinterpret_cast<float*>(output.row(window.image, window.y))[x] = verdict.score;
    const bool is_unsure = !verdict.is_trusted || (!kIsCareful && box.wear >= kWildWear);
    if (is_unsure) outcome.doubted |= RowSet{1} << y;
  }
  return outcome;
}

/// Moves the focus to a doubted window, unless direct sums of them all would cost less than a pass.
__device__ bool try_refocus(const StripArguments& arguments, Place corner, const Outcome& outcome,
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

__device__ void list_doubts(const StripArguments& arguments, Place corner, int x, int rows,
                            RowSet doubted) {
  for (int y = 0; y < rows && __any_sync(~0U, doubted >> y != 0 ? 1 : 0) != 0; y += kStackRows) {
    const bool is_doubted = (doubted >> y) % (1 << kStackRows) != 0;
    const unsigned place = append_if(is_doubted, arguments.doubts.count);
    if (!is_doubted) continue;
    arguments.doubts.stacks[place] =
        (corner.image * arguments.output.height + corner.y + y) * arguments.output.samples + x;
  }
}

template <int kChannels, bool kIsCareful>
__global__ void __launch_bounds__(kMostThreads, kChannels == 1 ? 2 : 1)
    score_windows(const __grid_constant__ StripArguments arguments) {
  const Destination& output = arguments.output;
  const Place corner = arguments.tiling.place(static_cast<int>(blockIdx.x));
  const int x = corner.x + static_cast<int>(threadIdx.x) + 1 - arguments.heads;
  const int rows = min(output.height - corner.y, arguments.tiling.tile_rows);
  RowSet& left_over = arguments.left_over[std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x];
  Outcome outcome = {x >= corner.x && x < output.samples ? ~RowSet{0} : 0, 0};
  Focus focus = {corner.x, corner.y, kWidestReach};
  follow_previous_kernel();
  if constexpr (kIsCareful) {
    outcome.doubted = left_over;
    if (__syncthreads_or(outcome.doubted != 0 ? 1 : 0) == 0) return;
    const int passes = arguments.is_masked ? 1 : kMostPasses;
#pragma unroll 1
    for (int pass = 1;; ++pass) {
      outcome = pass_over<kChannels, true>(arguments, corner, x, rows, focus, outcome.doubted,
                                           arguments.score);
      if (pass == passes || !try_refocus(arguments, corner, outcome, focus)) break;
    }
  } else {
    const auto pass = [&](Score score) {
      return pass_over<kChannels, false>(arguments, corner, x, rows, focus, outcome.doubted, score);
    };
    // The usual score earns code of its own.
    outcome = kChannels == 1 && arguments.score == Score::zncc ? pass(Score::zncc)
                                                               : pass(arguments.score);
    const bool needs_care = !arguments.is_exact && try_refocus(arguments, corner, outcome, focus);
    left_over = needs_care ? outcome.doubted : 0;
    if (needs_care) return;
  }
  list_doubts(arguments, corner, x, rows, outcome.doubted);
}

}  // namespace

void score_moments(const Work& work, const Summarised& pattern, const Transformed& transformed) {
  const Matching& job = work.job;
  const Shape& shape = job.output.shape;
  const bool is_grey = job.channels() == 1;
  const int threads = job.width() <= 2 * kWarpSize ? kMostThreads / 2 : kMostThreads;
  const int heads = std::min(divide_up(job.width(), 2), threads / 2);
  const int columns = threads - heads + 1;
  // A strip first sums a whole window, so strips are as tall as whole waves of them allow.
  const int resident = work.gpu.multiprocessors * (is_grey ? 2 : 1) * kMostThreads / threads;
  const int rows = std::clamp(rows_in_waves(shape, columns, kMostRows, resident), 4, kMostRows);
  const double range = std::max(-lowest_of(job.input.type), highest_of(job.input.type));
  const double span = highest_of(job.input.type) - lowest_of(job.input.type);
  const double squares = span * span * job.channels() * job.height();
  const bool is_exact =
      squares * job.width() < 0x1p46 && squares * (job.width() + 2 * threads) < 0x1p53;
  const double roundings =
      1.0 * job.channels() * std::max(divide_up(job.width(), heads), 2) * (job.height() + 2 * rows);
  const Tiling tiling(shape, columns, rows);
  const std::int64_t sets = std::int64_t{tiling.count} * threads;
  const std::int64_t stacks = Tiling::count_of(shape, 1, rows) * divide_up(rows, kStackRows);
  const auto memory = work.gpu.allocate(8 * sets + 4 * (1 + stacks), work.stream);
  auto* left_over = static_cast<RowSet*>(memory.get());
  auto* count = reinterpret_cast<unsigned*>(left_over + sets);
  const Doubts doubts = {count, count + 1};
  check(cudaMemsetAsync(count, 0, sizeof *count, native(work.stream)), "clear memory");
  const StripArguments arguments = {{Pictures::of(job), job.width(), job.height(), heads},
                                    Destination::of(job.output),
                                    transformed,
                                    pattern.summary,
                                    doubts,
                                    tiling,
                                    job.score,
                                    Wholeness::of(job),
                                    range,
                                    is_exact ? 0 : 0x1p-53 * roundings,
                                    job.mask.has_value(),
                                    is_exact,
                                    left_over};
  const Grid grid = {tiling.count, threads, 0};
  launch(is_grey ? score_windows<1, false> : score_windows<kMaxChannels, false>, grid, work.gpu,
         work.stream, arguments);
  if (!is_exact) {
    launch(is_grey ? score_windows<1, true> : score_windows<kMaxChannels, true>, grid, work.gpu,
           work.stream, arguments);
  }
  score_directly(work, pattern, doubts);
}

}  // namespace pixkern::cuda::match
