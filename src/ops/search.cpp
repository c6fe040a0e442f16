#include "ops/search.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/fail.hpp"
#include "ops/contest.hpp"

namespace pixkern {
namespace {

float least_merit(const FindOptions& options) {
  if (!options.threshold) return -FLT_MAX;
  const double threshold = std::clamp<double>(*options.threshold, -FLT_MAX, FLT_MAX);
  return merit_of(options.score, static_cast<float>(threshold));
}

/// The round's templates compete with each other.
bool try_settle(const Search& search, const Round& round, std::int64_t wanted,
                std::vector<Match>& matches) {
  const FindOptions& options = search.options;
  const PeakSearch request = {static_cast<int>(std::min<std::int64_t>(wanted, kHighest<int>)),
                              least_merit(options)};
  const std::int64_t room = std::max(wanted, Search::kPeaksAtOnce / round.pictures);
  std::vector<Contest> contests(round.pictures, Contest(search.windows, options.score, room));
  const auto together = static_cast<int>(room / wanted);
  for (int first = round.first_template; first < round.end_template; first += together) {
    const int end = std::min(first + together, round.end_template);
    const std::vector<Peaks> all =
        search.peaks_of({first, end, round.first_picture, round.pictures}, request);
    for (std::int64_t i = 0; i < std::ssize(all); ++i)
      contests[i % round.pictures].enter(static_cast<int>(first + i / round.pictures), all[i]);
  }
  std::vector<Match> found;
  for (std::int64_t i = 0; i < round.pictures; ++i) {
    const auto winners = contests[i].winners(options.count, options.min_distance);
    if (!winners) return false;
    for (const Match& match : *winners)
      found.emplace_back(match).picture = static_cast<int>(round.first_picture + i);
  }
  matches.insert(matches.end(), found.begin(), found.end());
  return true;
}

}  // namespace

void check_search(std::string_view operation, const FindOptions& options, std::size_t templates) {
  if (templates == 0) fail("{}: the list of templates is empty; give at least one", operation);
  if (options.count < 1) fail("{}: the count is {}; use 1 or more", operation, options.count);
  if (options.threshold && !std::isfinite(*options.threshold))
    fail("{}: the threshold is {}; use a finite number", operation, *options.threshold);
  if (const double distance = options.min_distance.value_or(0);
      !std::isfinite(distance) || distance < 0)
    fail("{}: min_distance is {}; use a finite number from 0", operation, distance);
}

std::vector<Match> Search::run() const {
  // Most peaks near a match lose to it, so a search may have to look further down.
  constexpr int kGrowth = 16;
  const auto templates = static_cast<int>(windows.size());
  const int rivals = options.each ? 1 : templates;
  const std::int64_t share =
      std::max<std::int64_t>(std::min(most_pictures_of_round, kPeaksAtOnce / first_wanted), 1);
  std::vector<Match> matches;
  for (int first = 0; first < templates; first += rivals) {
    for (std::int64_t picture = 0; picture < pictures; picture += share) {
      const Round round = {first, first + rivals, picture, std::min(share, pictures - picture)};
      for (std::int64_t wanted = first_wanted; !try_settle(*this, round, wanted, matches);)
        wanted *= kGrowth;
    }
  }
  if (options.each) {
    std::ranges::sort(matches, {}, [&](const Match& match) {
      return std::pair(match.picture, Rank::of(match, options.score));
    });
  }
  return matches;
}

}  // namespace pixkern
