#include "ops/search.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <queue>

#include "core/fail.hpp"
#include "ops/contest.hpp"

namespace pixkern {
namespace {

float least_merit(const FindOptions& options) {
  if (!options.threshold) return -FLT_MAX;
  const double threshold = std::clamp<double>(*options.threshold, -FLT_MAX, FLT_MAX);
  return merit_of(options.score, static_cast<float>(threshold));
}

/// The round's templates compete with each other, in a contest for each picture.
std::vector<Contest> hold_contests(const Search& search, const Round& round, std::int64_t wanted) {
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
  return contests;
}

/// Adds the matches of the pictures that settle, and returns the runs of those that do not.
std::vector<Round> settle(const Search& search, const Round& all, std::int64_t wanted,
                          std::vector<Match>& matches) {
  const std::int64_t share = std::max<std::int64_t>(
      std::min(search.most_pictures_of_round, Search::kPeaksAtOnce / wanted), 1);
  std::vector<Round> unsettled;
  for (std::int64_t picture = all.first_picture; picture < all.end_picture();) {
    const Round round = all.in(picture, std::min(share, all.end_picture() - picture));
    for (const Contest& contest : hold_contests(search, round, wanted)) {
      if (const auto winners = contest.winners(search.options.count, search.options.min_distance)) {
        for (const Match& match : *winners)
          matches.emplace_back(match).picture = static_cast<int>(picture);
      } else if (!unsettled.empty() && unsettled.back().end_picture() == picture) {
        ++unsettled.back().pictures;
      } else {
        unsettled.push_back(all.in(picture, 1));
      }
      ++picture;
    }
  }
  return unsettled;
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
  std::queue<std::pair<Round, std::int64_t>> tasks;
  for (int first = 0; first < templates; first += rivals)
    tasks.push({{first, first + rivals, 0, pictures}, first_wanted});
  std::vector<Match> matches;
  for (; !tasks.empty(); tasks.pop()) {
    const auto [round, wanted] = tasks.front();
    for (const Round& rest : settle(*this, round, wanted, matches))
      tasks.emplace(rest, wanted * kGrowth);
  }
  const auto place_of = [&](const Match& match) {
    return std::pair(match.picture, Rank::of(match, options.score));
  };
  if (!std::ranges::is_sorted(matches, std::less{}, place_of))
    std::ranges::sort(matches, std::less{}, place_of);
  return matches;
}

}  // namespace pixkern
