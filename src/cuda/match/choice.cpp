#include "cuda/match/choice.hpp"

#include <algorithm>
#include <utility>

#include "cuda/band_plan.hpp"

namespace pixkern::cuda::match {
namespace {

// Roughly the microseconds that Hopper GPUs take, by `pixkern_bench --algorithms`.

constexpr double kFrame = 8e6;

double frames_of(const Shape& shape) { return static_cast<double>(shape.samples()) / kFrame; }

double direct_microseconds(const Matching& job) {
  const auto terms = static_cast<double>(job.pattern.shape.samples());
  const double columns = terms / job.height();
  Shape stacks = job.output.shape;
  stacks.height = round_up<std::int64_t>(stacks.height, kStackRows);
  // Below about so many windows, several blocks share each stack.
  constexpr double kWindowsOfWave = 1100;
  const double crowding = std::min(static_cast<double>(stacks.samples()) / kWindowsOfWave, 1.0);
  return 14 + 0.02 * std::min(terms, 500.0) + 8e-4 * terms * crowding +
         frames_of(stacks) * (30 + 7 * columns + 3.7 * terms);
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

double moments_microseconds(const Matching& job) {
  return 35 + frames_of(job.output.shape) * (110 + 40 * job.channels());
}

double transforms_microseconds(const Matching& job) {
  const double parts = frames_of(job.output.shape) / frames_of(fft_part(job));
  return job.channels() * (job.mask ? 3 : 1) * parts * choose_tiles(job).microseconds;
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
  if (gpu.has_tensor_cores && job.takes_bytes() && job.width() <= kMostPackedColumns)
    times.emplace_back(packed_microseconds(job), MatchAlgorithm::packed);
  double fft = slowness * moments_microseconds(job);
  // Choosing tiles takes a time that would show on a small job.
  if (fft < times.front().first && fft < times.back().first)
    fft += slowness * transforms_microseconds(job);
  times.emplace_back(fft, MatchAlgorithm::fft);
  std::ranges::sort(times);
  std::vector<MatchAlgorithm> all(times.size());
  std::ranges::transform(times, all.begin(), [](const auto& entry) { return entry.second; });
  return all;
}

}  // namespace pixkern::cuda::match
