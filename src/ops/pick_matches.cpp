#include <pixkern/peaks.hpp>

#include <algorithm>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "ops/checks.hpp"
#include "ops/contest.hpp"

namespace pixkern {
namespace {

constexpr std::string_view kName = "pick_matches";

/// A contest looks only at a job's score and at the place and size of its window.
Matching job_of(const Footprint& window, Score score) {
  const View pattern = {nullptr, PixelType::float32, {window.width, window.height}};
  check_shape(kName, "window", pattern.shape);
  return {pattern, pattern, pattern, std::nullopt, score, window.left, window.top};
}

Peaks peaks_of(const Image& scores, const FindOptions& options) {
  check_on_host(kName, "map", scores);
  const Shape& shape = scores.shape();
  if (scores.type() != PixelType::float32 || shape != Shape{shape.width, shape.height}) {
    fail("{}: the map is {} {}; give one channel of float32", kName, describe(shape),
         name_of(scores.type()));
  }
  const ScoreMap map = {scores.view().row<float>(0), shape.width, static_cast<int>(shape.width),
                        static_cast<int>(shape.height), options.score};
  const float least = least_merit(options);
  Peaks peaks = {.best = {}, .is_complete = true};
  for (int y = 0; y < map.height; ++y) {
    for (int x = 0; x < map.width; ++x) {
      if (merit_of(map.score, map.at(x, y)) >= least && map.is_peak(x, y))
        peaks.best.push_back(map.peak(x, y));
    }
  }
  return peaks;
}

}  // namespace

std::vector<Match> pick_matches(const std::vector<Footprint>& windows,
                                const std::function<Image(int)>& scores_of,
                                const FindOptions& options) {
  check_search(kName, options, windows.size());
  std::vector<Matching> jobs;
  jobs.reserve(windows.size());
  for (const Footprint& window : windows) jobs.push_back(job_of(window, options.score));
  const auto templates = static_cast<int>(jobs.size());
  const int rivals = options.each ? 1 : templates;
  // Most peaks near a match lose to it, and asking for the maps again is dear.
  constexpr std::int64_t kGrowth = 64;
  const std::int64_t first_room = kGrowth * std::max(options.count, 1024);
  std::vector<Match> matches;
  for (int first = 0; first < templates; first += rivals) {
    std::optional<std::vector<Match>> winners;
    for (std::int64_t room = first_room; !winners; room *= kGrowth) {
      Contest contest(jobs, room);
      for (int index = first; index < first + rivals; ++index)
        contest.enter(index, peaks_of(scores_of(index), options));
      winners = contest.winners(options.count, options.min_distance);
    }
    matches.insert(matches.end(), winners->begin(), winners->end());
  }
  std::ranges::sort(matches, MatchOrder{options.score});
  return matches;
}

}  // namespace pixkern
