#include "cuda/fft/plan.hpp"

#include <algorithm>
#include <array>

namespace pixkern::cuda::fft {
namespace {

constexpr std::array kLengths = {256, 512, 1024};

// Both are fitted to `pixkern_bench --methods`.

double fused_microseconds(const Correlation& job, const FftTiling& tiling) {
  constexpr std::int64_t kMultiprocessors = 132;
  const auto waves = static_cast<double>(divide_up(tiling.count, kMultiprocessors));
  const double megabytes =
      1e-6 * static_cast<double>(job.input.format().bytes() + job.output.format().bytes());
  return 7 + 10.3 * waves + (tiling.channels > 1 ? 0.5 : 0.3) * megabytes;
}

double microseconds_in_passes(const FftTiling& tiling, bool takes_doubles) {
  const FftAxis& y = tiling.y;
  // Millions of points for each row of a picture.
  const double row = 1e-6 * static_cast<double>(tiling.count) / tiling.down * tiling.x.length;
  const double in_columns = 8.2 * row * tiling.down * y.length;
  const double in_rows = (tiling.channels > 1 ? 6.5 : 4.2) * row * y.outputs;
  const double work = tiling.pieces() * (in_rows + in_columns) + in_rows;
  return 7 + 12 * tiling.pieces() + (takes_doubles ? 2.05 : 1) * work;
}

FftAxis cut(int length, int taps, std::int64_t outputs) {
  // Past this, the overlap costs more than a second piece.
  const int longest_piece = length * 3 / 4;
  const int pieces = taps <= longest_piece ? 1 : divide_up(taps, length * 5 / 8);
  return {length, taps, pieces, outputs};
}

FftTiling tiling_of(const Problem& problem, int width, int height) {
  FftAxis x = cut(width, problem.kernel_width, problem.output.width);
  // Stores of whole sectors are faster, so a step gives up what it can without more tiles.
  const int least_step = divide_up(x.outputs, 2 * divide_up(x.outputs, 2 * x.step));
  for (const int multiple : {8, 32}) {
    if (x.step / multiple * multiple >= least_step) x.step -= x.step % multiple;
  }
  return {x, cut(height, problem.kernel_height, problem.output.height), problem.output};
}

}  // namespace

Choice choose_passes(const Problem& problem) {
  Choice best = {tiling_of(problem, kLengths[0], kLengths[0]), INFINITY};
  for (const int width : kLengths) {
    for (const int height : kLengths) {
      const FftTiling tiling = tiling_of(problem, width, height);
      const double time = microseconds_in_passes(tiling, problem.takes_doubles) +
                          (problem.makes_spectrum ? 25e-6 * tiling.pieces() * tiling.points() : 0);
      if (time < best.microseconds) best = {tiling, time};
    }
  }
  return best;
}

Choice choose_tiles(const Correlation& job, int shared_bytes) {
  const Problem problem = {job.output.shape, job.taps.width, job.taps.height,
                           job.sum_type(Algorithm::fft) == SumType::float64, false};
  const FftTiling fused = tiling_of(problem, Fused::kSide, Fused::kSide);
  const bool is_guardable = job.taps.height >= Fused::kLeastGuardedRows ||
                            job.method == Method::fft || !job.transform_may_show();
  const bool may_fuse = is_guardable && !problem.takes_doubles && fused.pieces() == 1 &&
                        shared_bytes >= Fused::kSharedBytes;
  Choice best = choose_passes(problem);
  if (const double time = fused_microseconds(job, fused); may_fuse && time <= best.microseconds)
    best = {fused, time};
  // A separable kernel's repair takes two launches.
  if (job.taps.separable() && job.transform_may_show()) best.microseconds += 4;
  return best;
}

}  // namespace pixkern::cuda::fft
