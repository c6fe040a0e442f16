// Chooses how the CPU scores a job, and searches the scores.
#include "cpu/match/match.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "cpu/backend.hpp"
#include "cpu/match/algorithms.hpp"
#include "cpu/match/peak_scan.hpp"

namespace pixkern::cpu {
namespace {

MatchAlgorithm cheapest(const Matching& job, const Pattern& pattern) {
  const double direct = direct_cost(job, pattern);
  const double packed = job.takes_bytes() ? packed_cost(job, pattern) : INFINITY;
  if (fft_cost(job, pattern) < std::min(direct, packed)) return MatchAlgorithm::fft;
  return packed < direct ? MatchAlgorithm::packed : MatchAlgorithm::direct;
}

void run(const Matching& job, const Pattern& pattern, MatchAlgorithm algorithm) {
  if (algorithm == MatchAlgorithm::automatic) algorithm = cheapest(job, pattern);
  (algorithm == MatchAlgorithm::fft      ? match_by_fft
   : algorithm == MatchAlgorithm::packed ? match_packed
                                         : match_directly)(job, pattern);
}

/// Fills in those of each picture.
void scan_output(const Matching& job, const PeakSearch& search, std::span<Peaks> peaks) {
  constexpr double kStepsPerScore = 15;
  const Shape& shape = job.output.shape;
  const int threads = threads_for(kStepsPerScore * static_cast<double>(shape.samples()));
  for_each_in_teams(shape.batch, threads, false, [&](int members, auto for_each) {
    for_each([&](std::int64_t picture) {
      const ScoreMap map = {job.output.row<float>(0, picture), shape.width,
                            static_cast<int>(shape.width), static_cast<int>(shape.height),
                            job.score};
      peaks[picture] = scan_for_peaks(map, search, members);
    });
  });
}

}  // namespace

bool try_match(const Matching& job, MatchAlgorithm algorithm) {
  if (algorithm == MatchAlgorithm::packed && !job.takes_bytes()) return false;
  const Pattern pattern(job);
  if (algorithm == MatchAlgorithm::fft && std::isinf(fft_cost(job, pattern))) return false;
  run(job, pattern, algorithm);
  return true;
}

std::vector<Peaks> find_peaks(const std::vector<Matching>& jobs, const PeakSearch& search) {
  std::int64_t most_scores = 1;
  for (const Matching& job : jobs) most_scores = std::max(most_scores, job.output.shape.samples());
  const auto scores = backend().allocate(most_scores * size_of(PixelType::float32), {});
  std::vector<Peaks> all;
  for (Matching job : jobs) {
    const Pattern pattern(job);
    const bool is_defined = pattern.scorer().is_defined();
    const std::int64_t pictures = job.output.shape.batch;
    all.insert(all.end(), pictures, {.best = {}, .is_defined = is_defined});
    if (!is_defined) continue;
    job.output = {scores.get(), PixelType::float32, job.output.shape};
    run(job, pattern, MatchAlgorithm::automatic);
    scan_output(job, search, std::span(all).last(pictures));
  }
  return all;
}

}  // namespace pixkern::cpu
