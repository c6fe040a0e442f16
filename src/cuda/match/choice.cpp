#include "cuda/match/choice.hpp"

#include <algorithm>
#include <utility>

#include "cuda/band_plan.hpp"

namespace pixkern::cuda::match {
namespace {

// Roughly the microseconds that Hopper GPUs take, by `pixkern_bench --algorithms`.

constexpr double kFrame = 8e6;
constexpr double kLeastFftMicroseconds = 25;

double frames_of(const Shape& shape) { return static_cast<double>(shape.samples()) / kFrame; }

double direct_microseconds(const Matching& job) {
  const auto terms = static_cast<double>(job.pattern.shape.samples());
  return 20 + 0.02 * std::min(terms, 500.0) + 1e-4 * terms +
         frames_of(job.output.shape) * (200 + 7 * terms);
}

double packed_microseconds(const Matching& job) {
  Shape strips = job.output.shape;
  strips.width = round_up<std::int64_t>(strips.width, kStripSamples);
  const double bytes = BandShape(job.width(), job.height(), 1).bytes() * (job.mask ? 5 : 1);
  // Shorter tiles load more for each product. So do tall templates, which also crowd out blocks.
  const double slowness = (job.channels() > 1 ? 1.5 : 1) * (job.height() > 128 ? 1.7 : 1);
  const double one_block = 0.003 * bytes;
  return 7 +
         job.channels() * std::max(one_block, frames_of(strips) * (26 + 0.0205 * slowness * bytes));
}

double fft_microseconds(const Matching& job) {
  const double frames = frames_of(job.output.shape);
  if (skips_transforms(job))
    return 25 + frames * (80 + job.channels() * (40 + 2.5 * static_cast<double>(job.area())));
  const double transforms = job.channels() * (job.mask ? 3 : 1);
  return 55 + frames * (110 + 40 * job.channels()) +
         transforms * choose_tiles(job).microseconds * frames / frames_of(fft_part(job));
}

}  // namespace

Shape fft_part(const Matching& job) {
  constexpr std::int64_t kScoresOfPart = 1 << 25;
  Shape part = job.output.shape;
  const std::int64_t parts_down = divide_up(part.width * part.height, kScoresOfPart);
  part.height = divide_up(part.height, parts_down);
  part.batch = std::clamp<std::int64_t>(kScoresOfPart / (part.width * part.height), 1, part.batch);
  return part;
}

fft::Choice choose_tiles(const Matching& job) {
  return fft::choose_passes({fft_part(job), job.width(), job.height(), true, true});
}

std::vector<MatchAlgorithm> rank_algorithms(const Matching& job, const Abilities& gpu) {
  const double slowness = gpu.has_fast_doubles ? 1 : 4;
  std::vector<std::pair<double, MatchAlgorithm>> times = {
      {slowness * direct_microseconds(job), MatchAlgorithm::direct}};
  // Choosing tiles takes a time that would show on a small job.
  const bool may_be_fastest = times.front().first > kLeastFftMicroseconds;
  if (may_be_fastest) times.emplace_back(slowness * fft_microseconds(job), MatchAlgorithm::fft);
  if (gpu.has_tensor_cores && job.takes_bytes() && job.width() <= kMostPackedColumns)
    times.emplace_back(packed_microseconds(job), MatchAlgorithm::packed);
  std::ranges::sort(times);
  std::vector<MatchAlgorithm> all(times.size());
  std::ranges::transform(times, all.begin(), [](const auto& entry) { return entry.second; });
  return all;
}

}  // namespace pixkern::cuda::match
