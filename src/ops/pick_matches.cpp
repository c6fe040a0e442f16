#include <pixkern/peaks.hpp>

#include <algorithm>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "cpu/match/peak_scan.hpp"
#include "ops/checks.hpp"
#include "ops/contest.hpp"

namespace pixkern {
namespace {

constexpr std::string_view kName = "pick_matches";

Peaks peaks_of(const Image& scores, Score score, const PeakSearch& search) {
  check_on_host(kName, "map", scores);
  const Shape& shape = scores.shape();
  if (scores.type() != PixelType::float32 || shape != Shape{shape.width, shape.height}) {
    fail("{}: the map is {} {}; give one channel of float32", kName, describe(shape),
         name_of(scores.type()));
  }
  const ScoreMap map = {scores.view().row<float>(0), shape.width, static_cast<int>(shape.width),
                        static_cast<int>(shape.height), score};
  return cpu::scan_for_peaks(map, search, thread_limit());
}

}  // namespace

std::vector<Match> pick_matches(const std::vector<Footprint>& windows,
                                const std::function<Image(int)>& scores_of,
                                const FindOptions& options) {
  check_search(kName, options, windows.size());
  for (const Footprint& window : windows)
    check_shape(kName, "window", {window.width, window.height});
  const auto templates = static_cast<int>(windows.size());
  const int rivals = options.each ? 1 : templates;
  // Most peaks near a match lose to it, and asking for the maps again is dear.
  constexpr std::int64_t kGrowth = 64;
  const std::int64_t first_room = kGrowth * std::max(options.count, 1024);
  std::vector<Match> matches;
  for (int first = 0; first < templates; first += rivals) {
    std::optional<std::vector<Match>> winners;
    for (std::int64_t room = first_room; !winners; room *= kGrowth) {
      Contest contest(windows, options.score, room);
      const PeakSearch search = {static_cast<int>(std::min<std::int64_t>(room, kHighest<int>)),
                                 least_merit(options)};
      for (int index = first; index < first + rivals; ++index)
        contest.enter(index, peaks_of(scores_of(index), options.score, search));
      winners = contest.winners(options.count, options.min_distance);
    }
    matches.insert(matches.end(), winners->begin(), winners->end());
  }
  std::ranges::sort(matches, MatchOrder{options.score});
  return matches;
}

}  // namespace pixkern
