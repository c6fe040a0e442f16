#include <algorithm>
#include <cmath>
#include <string>

#include <pixkern/names.hpp>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/view.hpp"
#include "ops/checks.hpp"
#include "ops/contest.hpp"
#include "ops/match.hpp"

namespace pixkern {
namespace {

constexpr std::string_view kName = "find_template";

// One call of a back end keeps within these, unless one picture's share passes them.
constexpr std::int64_t kPeaksAtOnce = 1 << 16;
constexpr std::int64_t kScoresAtOnce = 1 << 25;

std::string role_of(std::size_t index, std::size_t templates) {
  return templates == 1 ? "template" : fmt::format("template at index {}", index);
}

/// Only now are its pixels looked at on the host.
[[noreturn]] void refuse(const Matching& job, const std::string& role, const Stream& stream) {
  const Image pattern(job.pattern, Device::cpu(), stream);
  const auto mask =
      job.mask ? std::optional(Image(*job.mask, Device::cpu(), stream)) : std::nullopt;
  const auto pixels = TemplatePixels::of(pattern, mask);
  bool is_empty = true;
  for (std::int64_t i = 0; i < job.pattern.shape.samples(); ++i) {
    const auto x = static_cast<int>(i % pixels.width);
    const auto y = static_cast<int>(i / pixels.width % pixels.height);
    if (!pixels.keeps(x, y)) continue;
    is_empty = false;
    if (!std::isfinite(pixels.pattern.value(0, y, x, static_cast<int>(i / job.area()))))
      fail("find_template: the {} is not finite at ({}, {}); mask such pixels out", role, x, y);
  }
  if (is_empty) fail("find_template: the mask of the {} is all 0; keep some pixels", role);
  fail(
      "find_template: the {} is {}{}, so {} is undefined on it; use the ssd score, or a template "
      "with some detail",
      role, job.score == Score::zncc ? "flat" : "all 0", job.mask ? " under its mask" : "",
      std::ranges::find(kScoreNames, job.score, &Named<Score>::value)->name);
}

class Search {
 public:
  Search(const std::vector<Matching>& jobs, const FindOptions& options, const Stream& stream)
      : jobs_(jobs), options_(options), stream_(stream) {
    for (const Matching& job : jobs) windows_.push_back(job.footprint());
  }

  /// For the templates from `first` to `end`, which compete with each other.
  void run(int first, int end, std::vector<Match>& matches) const {
    std::int64_t scores = 0;
    for (int index = first; index < end; ++index)
      scores = std::max(scores, jobs_[index].output.shape.width * jobs_[index].output.shape.height);
    const std::int64_t pictures = jobs_.front().output.shape.batch;
    const std::int64_t share = std::clamp<std::int64_t>(
        std::min(kScoresAtOnce / scores, kPeaksAtOnce / first_wanted()), 1, pictures);
    for (std::int64_t picture = 0; picture < pictures; picture += share) {
      const Round round = {first, end, picture, std::min(share, pictures - picture)};
      // Most peaks near a match lose to it, so a search may have to look further down.
      constexpr int kGrowth = 16;
      for (std::int64_t wanted = first_wanted(); !try_round(round, wanted, matches);)
        wanted *= kGrowth;
    }
  }

 private:
  struct Round {
    int first_template;
    int end_template;
    std::int64_t first_picture;
    std::int64_t pictures;
  };

  std::int64_t first_wanted() const {
    // In photographs that is seldom too few. The more matches, the more they crowd.
    const std::int64_t peaks_for_match = std::min(6 + options_.count / 32, 24);
    return std::min(1 + peaks_for_match * (options_.count - 1), kPeaksAtOnce);
  }

  std::vector<Peaks> peaks_of(const Round& round, int first, int end, std::int64_t wanted) const {
    std::vector<Matching> group(jobs_.begin() + first, jobs_.begin() + end);
    for (Matching& job : group) {
      job.input =
          job.input.images(round.first_picture * options_.planes, round.pictures * options_.planes);
      job.output.shape.batch = round.pictures;
    }
    const PeakSearch search = {static_cast<int>(std::min<std::int64_t>(wanted, kHighest<int>)),
                               least_merit(options_)};
    return backend_for(group.front().input.device).find_peaks(group, search, stream_);
  }

  bool try_round(const Round& round, std::int64_t wanted, std::vector<Match>& matches) const {
    const std::int64_t room = std::max(wanted, kPeaksAtOnce / round.pictures);
    std::vector<Contest> contests(round.pictures, Contest(windows_, options_.score, room));
    const auto together = static_cast<int>(std::max<std::int64_t>(room / wanted, 1));
    for (int first = round.first_template; first < round.end_template; first += together) {
      const std::vector<Peaks> all =
          peaks_of(round, first, std::min(first + together, round.end_template), wanted);
      for (std::int64_t i = 0; i < std::ssize(all); ++i) {
        const auto index = static_cast<int>(first + i / round.pictures);
        if (!all[i].is_defined) refuse(jobs_[index], role_of(index, jobs_.size()), stream_);
        contests[i % round.pictures].enter(index, all[i]);
      }
    }
    std::vector<Match> found;
    for (std::int64_t i = 0; i < round.pictures; ++i) {
      const auto winners = contests[i].winners(options_.count, options_.min_distance);
      if (!winners) return false;
      for (const Match& match : *winners)
        found.emplace_back(match).picture = static_cast<int>(round.first_picture + i);
    }
    matches.insert(matches.end(), found.begin(), found.end());
    return true;
  }

  const std::vector<Matching>& jobs_;
  const FindOptions& options_;
  const Stream& stream_;
  std::vector<Footprint> windows_;
};

}  // namespace

std::vector<Match> find_template(ConstView image, const std::vector<ConstView>& patterns,
                                 const FindOptions& options) {
  check_view(kName, "image", image);
  check_travel(kName, image.device, options.device);
  check_search(kName, options, patterns.size());
  if (!options.masks.empty() && options.masks.size() != patterns.size()) {
    fail("find_template: there are {} masks for {} templates; give one for each",
         options.masks.size(), patterns.size());
  }
  std::vector<Matching> jobs;
  std::vector<Image> copies;
  for (std::size_t index = 0; index < patterns.size(); ++index) {
    const std::string role = role_of(index, patterns.size());
    const auto mask = options.masks.empty() ? std::nullopt : options.masks[index];
    Matching& job =
        jobs.emplace_back(plan_matching(kName, role, image, patterns[index],
                                        {options.score, options.extent, mask, options.planes}));
    fetch_operands(kName, role, job, options.stream, copies);
    if (job.output.shape.width * job.output.shape.height > PeakSearch::kMostScores) {
      fail("find_template: the {} image has more than 2^32 windows; search it in parts",
           describe(image.shape));
    }
  }
  const bool travels = options.device && *options.device != image.device;
  if (travels) {
    const ConstView sent = copies.emplace_back(image, *options.device);
    for (Matching& job : jobs) job.input = sent;
  }

  const Stream stream = travels ? Stream() : options.stream;
  const auto templates = static_cast<int>(jobs.size());
  const int rivals = options.each ? 1 : templates;
  std::vector<Match> matches;
  const Search search(jobs, options, stream);
  for (int first = 0; first < templates; first += rivals)
    search.run(first, first + rivals, matches);
  if (options.each) {
    std::ranges::sort(matches, [&](const Match& a, const Match& b) {
      return a.picture != b.picture ? a.picture < b.picture : MatchOrder{options.score}(a, b);
    });
  }
  return matches;
}

std::vector<Match> find_template(ConstView image, ConstView pattern, const FindOptions& options) {
  return find_template(image, std::vector{pattern}, options);
}

}  // namespace pixkern
