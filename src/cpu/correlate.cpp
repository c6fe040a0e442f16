// Chooses how the CPU does a job.
#include "cpu/correlate.hpp"

#include <algorithm>

#include "cpu/backend.hpp"
#include "cpu/box.hpp"
#include "cpu/fft_choice.hpp"
#include "cpu/fft_correlate.hpp"
#include "cpu/parallel.hpp"
#include "cpu/tile_filter.hpp"
#include "cpu/two_passes.hpp"

namespace pixkern::cpu {
namespace {

/// The tile width at which a ring of `rows` and the sums stay well within the second-level cache,
/// unless each tile would then spend its time on the kernel's span.
int ring_tile_samples(const Correlation& job, int rows, int sum_bytes) {
  constexpr int kCacheBytes = 192 << 10;
  constexpr int kMinTileSamples = 384;
  return std::max({kCacheBytes / sum_bytes / (rows + 3), kMinTileSamples, 4 * job.span()});
}

/// How much slower a ring is for outgrowing the caches. It has no limit, so nothing huge is chosen.
double ring_slowness(const Correlation& job, int rows, int sum_bytes) {
  constexpr double kDoublingBytes = 4 << 20;
  const auto samples = std::min<std::int64_t>(ring_tile_samples(job, rows, sum_bytes),
                                              job.output.shape.row_samples());
  return 1 + 1.0 * rows * sum_bytes * static_cast<double>(samples + job.span()) / kDoublingBytes;
}

/// Vector steps for each output sample.
double cost(const Correlation& job, Algorithm algorithm) {
  const double width = job.taps.width;
  const int height = job.taps.height;
  const int pairs = height / 2 + 1;
  const bool is_in_quads =
      job.is_exact() && takes_quads(job.input.type, -job.taps.peak(), job.taps.peak());
  if (algorithm == Algorithm::packed_dense)
    return (4 + (is_in_quads ? height / 4 + 1 : pairs) * width) *
           ring_slowness(job, pairs, sizeof(Packed));
  if (algorithm == Algorithm::packed_separable)
    return (10 + pairs + width) * ring_slowness(job, pairs, sizeof(Packed));
  const SumType sum = job.sum_type(algorithm);
  const double slowness = sum == SumType::float32   ? 1
                          : sum == SumType::int32   ? 1.5
                          : sum == SumType::float64 ? 2
                          : sum == SumType::int64   ? 6
                                                    : 50;
  if (algorithm == Algorithm::box) return kBoxCost * (sum == SumType::int32 ? 1 : 2.5 * slowness);
  if (algorithm == Algorithm::two_passes) return slowness * (60 + 1.2 * height + 1.8 * width);
  const int sum_bytes = with_sum(sum, [](auto value) -> int { return sizeof value; });
  return slowness * ring_slowness(job, height, sum_bytes) *
         (algorithm == Algorithm::dense ? 6 + width * height : 8 + 1.2 * height + 1.8 * width);
}

template <class Sum>
void run(const Correlation& job, Algorithm algorithm, const RowPlan<Sum>& plan) {
  const double steps = cost(job, algorithm);
  if (algorithm == Algorithm::two_passes) {
    for_each_tile(job.output.shape, job.taps.height, row_kernels().block, steps,
                  [&](const Tile& tile) { TwoPasses<Sum>(job, plan, tile).run(); });
  } else {
    for_each_tile(job.output.shape, job.taps.height,
                  ring_tile_samples(job, plan.ring_rows, sizeof(Sum)), steps,
                  [&](const Tile& tile) { TileFilter<Sum>(job, plan, tile).run(); });
  }
}

/// Where each image has its own taps, the images are the tasks.
void run_each_image(const Correlation& job) {
  const double steps =
      static_cast<double>(job.output.shape.samples()) * cost(job, Algorithm::separable);
  parallel_for(job.taps.sets, threads_for(steps), [&](std::int64_t image) {
    job.with_image(static_cast<int>(image),
                   [](const Correlation& one) { backend().correlate(one); });
  });
}

}  // namespace

std::vector<Algorithm> algorithms(const Correlation& job) {
  if (job.method == Method::fft) return {Algorithm::fft};
  std::vector<Algorithm> all = job.plain_algorithms();
  if (size_of(job.input.type) <= 2 && job.taps.sets == 1) {
    if (job.taps.area() <= Kernel::kMaxArea) all.push_back(Algorithm::packed_dense);
    if (job.taps.separable() && job.input.type == PixelType::uint8)
      all.push_back(Algorithm::packed_separable);
  }
  std::ranges::sort(all, {}, [&](Algorithm algorithm) { return cost(job, algorithm); });
  // Unlike direct sums, a transform loses no time on rows that are shorter than a block.
  const std::int64_t samples = job.output.shape.row_samples();
  const double steps_per_cost =
      steps_per_fft_cost() * static_cast<double>(samples) /
      static_cast<double>(round_up<std::int64_t>(samples, row_kernels().block));
  // The first may decline the job, so a transform is also weighed against the others.
  if (cost(job, all.back()) > kLeastFftCost * steps_per_cost && job.may_transform()) {
    const double steps = choose_tiles(job).cost * steps_per_cost;
    const auto is_slower = [&](Algorithm algorithm) { return cost(job, algorithm) > steps; };
    all.insert(std::ranges::find_if(all, is_slower), Algorithm::fft);
  }
  return all;
}

bool try_correlate(const Correlation& job, Algorithm algorithm) {
  if (job.taps.sets > 1) {
    run_each_image(job);
  } else if (algorithm == Algorithm::fft) {
    correlate_by_fft(job);
  } else if (algorithm == Algorithm::box) {
    correlate_box(job);
  } else if (algorithm == Algorithm::packed_dense || algorithm == Algorithm::packed_separable) {
    const auto plan = packed_plan(job, algorithm);
    if (!plan) return false;
    run(job, algorithm, *plan);
  } else {
    with_sum(job.sum_type(algorithm),
             [&]<class Sum>(Sum) { run(job, algorithm, plain_plan<Sum>(job, algorithm)); });
  }
  return true;
}

}  // namespace pixkern::cpu
