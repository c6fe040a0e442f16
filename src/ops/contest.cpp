#include "ops/contest.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <tuple>
#include <unordered_map>

#include "core/fail.hpp"

namespace pixkern {
namespace {

/// The top of the parabola through a peak and its two neighbours, which is within half a pixel.
double vertex(double score, const float (&neighbours)[2]) {
  const double before = neighbours[0];
  const double after = neighbours[1];
  const double offset = 0.5 * (before - after) / (before - 2 * score + after);
  return std::isfinite(offset) ? offset : 0;
}

Match match_of(const Peak& peak, const Footprint& window, Score score, int template_index) {
  const bool is_perfect =
      is_distance(score) ? peak.score == 0 : is_normalised(score) && peak.score == 1;
  const int left = window.left + peak.x;
  const int top = window.top + peak.y;
  return {.x = left + (is_perfect ? 0 : vertex(peak.score, peak.beside)),
          .y = top + (is_perfect ? 0 : vertex(peak.score, peak.above_and_below)),
          .left = left,
          .top = top,
          .width = window.width,
          .height = window.height,
          .score = peak.score,
          .template_index = template_index,
          .picture = 0};
}

double half_of_shorter_side(std::int64_t width, std::int64_t height) {
  return 0.5 * static_cast<double>(std::min(width, height));
}

/// The centres of the matches so far, in cells as wide as the longest distance that counts.
class Crowd {
 public:
  Crowd(double reach, std::optional<double> min_distance)
      : cell_side_(std::max(reach, 1.0)), min_distance_(min_distance) {}

  bool try_join(const Match& match) {
    const Member own = {static_cast<double>(match.left) + 0.5 * static_cast<double>(match.width),
                        static_cast<double>(match.top) + 0.5 * static_cast<double>(match.height),
                        min_distance_.value_or(half_of_shorter_side(match.width, match.height))};
    const auto is_near = [&](const auto& entry) {
      const Member& other = entry.second;
      const double dx = own.x - other.x;
      const double dy = own.y - other.y;
      const double distance = std::min(own.distance, other.distance);
      return dx * dx + dy * dy < distance * distance;
    };
    const std::int64_t cell = index_of(own.y) * kRowOfCells + index_of(own.x);
    for (int i = 0; i < 9; ++i) {
      const auto [first, end] = cells_.equal_range(cell + (i / 3 - 1) * kRowOfCells + i % 3 - 1);
      if (std::any_of(first, end, is_near)) return false;
    }
    cells_.emplace(cell, own);
    return true;
  }

 private:
  static constexpr std::int64_t kRowOfCells = std::int64_t{1} << 31;

  struct Member {
    double x;
    double y;
    double distance;
  };

  std::int64_t index_of(double position) const {
    return static_cast<std::int64_t>(std::floor(position / cell_side_));
  }

  double cell_side_;
  std::optional<double> min_distance_;
  std::unordered_multimap<std::int64_t, Member> cells_;
};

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

float least_merit(const FindOptions& options) {
  if (!options.threshold) return -FLT_MAX;
  const double threshold = std::clamp<double>(*options.threshold, -FLT_MAX, FLT_MAX);
  return merit_of(options.score, static_cast<float>(threshold));
}

bool MatchOrder::operator()(const Match& a, const Match& b) const {
  const double sign = is_distance(score) ? 1 : -1;
  return std::tuple(sign * a.score, a.top, a.left, a.template_index) <
         std::tuple(sign * b.score, b.top, b.left, b.template_index);
}

void Contest::enter(int template_index, const Peaks& peaks) {
  const auto earlier = std::ssize(entries_);
  for (const Peak& peak : peaks.best)
    entries_.push_back(match_of(peak, windows_[template_index], order_.score, template_index));
  if (!peaks.is_complete && !peaks.best.empty())
    cut_after(*std::max_element(entries_.begin() + earlier, entries_.end(), order_));
  if (std::ssize(entries_) <= 2 * room_) return;
  std::ranges::nth_element(entries_, entries_.begin() + room_, order_);
  cut_after(entries_[room_]);
}

void Contest::cut_after(const Match& last) {
  if (!last_known_ || order_(last, *last_known_)) last_known_ = last;
  std::erase_if(entries_, [&](const Match& entry) { return order_(*last_known_, entry); });
}

std::optional<std::vector<Match>> Contest::winners(int count, std::optional<double> min_distance) {
  double reach = 0;
  for (const Footprint& window : windows_)
    reach =
        std::max(reach, min_distance.value_or(half_of_shorter_side(window.width, window.height)));
  Crowd crowd(reach, min_distance);
  std::vector<Match> taken;
  // A heap, since the first few usually settle it.
  const auto is_after = [&](const Match& a, const Match& b) { return order_(b, a); };
  std::ranges::make_heap(entries_, is_after);
  for (; !entries_.empty(); entries_.pop_back()) {
    std::ranges::pop_heap(entries_, is_after);
    const Match& match = entries_.back();
    if (last_known_ && order_(*last_known_, match)) break;
    if (crowd.try_join(match)) taken.push_back(match);
    if (std::ssize(taken) == count) return taken;
  }
  if (last_known_) return std::nullopt;
  return taken;
}

}  // namespace pixkern
