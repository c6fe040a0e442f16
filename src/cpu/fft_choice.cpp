#include "cpu/fft_choice.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "cpu/row_kernels.hpp"

namespace pixkern::cpu {
namespace {

constexpr double kCachedPoints = 1 << 16;

/// From the first length that holds the taps to the first that holds all the outputs, or beside
/// which the overlap is small. They are 4 or 5 times a power of two: FFTW estimates badly with a 3.
std::vector<FftAxis> cuts(int taps, std::int64_t outputs, int tiles_at_once) {
  const std::int64_t enough = std::min<std::int64_t>(
      divide_up<std::int64_t>(outputs, tiles_at_once) + taps - 1, std::max(8 * taps, 512));
  std::vector<FftAxis> all;
  for (int length = 32; all.empty() || all.back().length < enough;) {
    if (length >= taps) all.emplace_back(length, taps, 1, outputs);
    length = length % 5 == 0 ? length / 5 * 8 : length / 4 * 5;
  }
  return all;
}

/// Fitted to `pixkern_bench --methods`. The terms are for a point on its way there or back.
double cost(const FftTiling& tiling, const Shape& output, const FftNeeds& needs) {
  constexpr double kLineCost = 1500;
  const FftAxis& x = tiling.x;
  const FftAxis& y = tiling.y;
  const double words = needs.takes_doubles ? 2 : 1;
  const double along_row = (output.channels > 1 ? 155 : 90) + 36 * words + kLineCost / x.length;
  // Columns come from ever slower caches.
  const double doublings = std::max(std::log2(words * tiling.points() / kCachedPoints), 0.0);
  const double down_column =
      words * ((std::has_single_bit<unsigned>(y.length) ? 45 : 62) + 18 * doublings);
  const double rows = 2.0 * y.outputs + tiling.down * (y.piece_taps - 1.0);
  const double strip = x.length * (rows * along_row + 2.0 * tiling.down * y.length * down_column);
  // Each call clears its planes, and some make the spectrum.
  const double call = 4e5 + 0.5 * tiling.points() * (along_row + down_column);
  return (tiling.across * strip * output.channels * static_cast<double>(output.batch) + call) /
         static_cast<double>(output.samples());
}

FftNeeds needs_of(const Correlation& job) {
  return {job.sum_type(Algorithm::fft) == SumType::float64};
}

}  // namespace

// Only a quarter of a transform's time shrinks with wider vectors.
double steps_per_fft_cost() { return 0.25 + 0.75 * row_kernels().lanes / 16; }

FftChoice choose_tiles(int taps_across, int taps_down, const Shape& output, const FftNeeds& needs) {
  constexpr double kMostPoints = 1 << 26;
  const std::vector<FftAxis> across = cuts(taps_across, output.width, 2);
  const std::vector<FftAxis> down = cuts(taps_down, output.height, 1);
  FftChoice best = {{across.front(), down.front(), output}, INFINITY};
  double least = INFINITY;
  for (const FftAxis& x : across) {
    for (const FftAxis& y : down) {
      if (1.0 * x.length * y.length > kMostPoints) break;
      const FftTiling tiling(x, y, output);
      const double steps = cost(tiling, output, needs);
      const double scratch = needs.scratch_cost * std::max(tiling.points() - kCachedPoints, 0.0);
      const double weighed = steps + scratch / static_cast<double>(output.samples());
      if (weighed >= least) continue;
      least = weighed;
      best = {tiling, steps};
    }
  }
  return best;
}

FftChoice choose_tiles(const Correlation& job) {
  return choose_tiles(job.taps.width, job.taps.height, job.output.shape, needs_of(job));
}

std::optional<FftChoice> smallest_tiles(const Correlation& job) {
  const Shape& shape = job.output.shape;
  const auto cut = [](int taps, std::int64_t outputs) {
    return FftAxis(cuts(taps + taps / 4, outputs, 1).front().length, taps, 1, outputs);
  };
  const FftTiling tiling(cut(job.taps.width, shape.width), cut(job.taps.height, shape.height),
                         shape);
  const double steps = cost(tiling, shape, needs_of(job));
  if (job.taps.separable() || 2 * steps > job.taps.area()) return std::nullopt;
  return FftChoice{tiling, steps};
}

}  // namespace pixkern::cpu
