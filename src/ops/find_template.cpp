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
#include "ops/search.hpp"

namespace pixkern {
namespace {

constexpr std::string_view kName = "find_template";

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

/// In photographs that is seldom too few. The more matches, and the broader their peaks or the
/// further apart, the more peaks lose to them.
std::int64_t peaks_to_settle(int count, double distance) {
  if (count == 1) return 1;
  const double for_match = std::min(1.5 + distance * (4 + std::log2(count)) / 28, 64.0);
  return std::llround(std::min<double>(for_match * count, Search::kPeaksAtOnce));
}

std::vector<Match> search(const std::vector<Matching>& jobs, const FindOptions& options,
                          const Stream& stream) {
  const auto peaks_of = [&](const Round& round, const PeakSearch& request) {
    std::vector<Matching> group(jobs.begin() + round.first_template,
                                jobs.begin() + round.end_template);
    for (Matching& job : group) {
      job.input =
          job.input.images(round.first_picture * options.planes, round.pictures * options.planes);
      job.output.shape.batch = round.pictures;
    }
    std::vector<Peaks> all =
        backend_for(group.front().input.device).find_peaks(group, request, stream);
    if (const auto bad = std::ranges::find(all, false, &Peaks::is_defined); bad != all.end()) {
      const std::size_t index = round.first_template + (bad - all.begin()) / round.pictures;
      refuse(jobs[index], role_of(index, jobs.size()), stream);
    }
    return all;
  };
  std::vector<Footprint> windows;
  std::int64_t scores = 1;
  double distance = options.min_distance.value_or(0);
  for (const Matching& job : jobs) {
    windows.push_back(job.footprint());
    distance = std::max(distance, distance_for(job.footprint(), std::nullopt));
    scores = std::max(scores, job.output.shape.width * job.output.shape.height);
  }
  constexpr std::int64_t kScoresAtOnce = 1 << 25;
  return Search{.windows = windows,
                .options = options,
                .pictures = jobs.front().output.shape.batch,
                .most_pictures_of_round = kScoresAtOnce / scores,
                .first_wanted = peaks_to_settle(options.count, distance),
                .peaks_of = peaks_of}
      .run();
}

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
  return search(jobs, options, travels ? Stream() : options.stream);
}

std::vector<Match> find_template(ConstView image, ConstView pattern, const FindOptions& options) {
  return find_template(image, std::vector{pattern}, options);
}

}  // namespace pixkern
