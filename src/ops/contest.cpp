#include "ops/contest.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace pixkern {
namespace {

/// The top of the parabola through a peak and its two neighbours, which is within half a pixel.
double vertex(double score, const std::array<float, 2>& neighbours) {
  const double before = neighbours[0];
  const double after = neighbours[1];
  const double offset = 0.5 * (before - after) / (before - 2 * score + after);
  return std::isfinite(offset) ? offset : 0;
}

Match match_of(const Contest::Entry& entry, const Footprint& window, Score score) {
  const auto& [merit, top, left, template_index] = entry.rank;
  const float value = merit_of(score, merit);
  const bool is_perfect = is_distance(score) ? value == 0 : is_normalised(score) && value == 1;
  return {.x = left + (is_perfect ? 0 : vertex(value, entry.beside)),
          .y = top + (is_perfect ? 0 : vertex(value, entry.above_and_below)),
          .left = left,
          .top = top,
          .width = window.width,
          .height = window.height,
          .score = value,
          .template_index = template_index,
          .picture = 0};
}

/// The centres of the matches so far, in cells twice as wide as the longest distance that counts.
/// A newcomer's rivals then lie in the four nearest.
class Crowd {
 public:
  Crowd(std::span<const Footprint> windows, std::optional<double> min_distance, std::size_t most)
      : min_distance_(min_distance), cells_(4 * most) {
    for (const Footprint& window : windows)
      cell_side_ = std::max(cell_side_, 2 * distance_for(window, min_distance_));
  }

  bool try_join(const Rank& place, const Footprint& window) {
    const Member own = {place.left + 0.5 * window.width, place.top + 0.5 * window.height,
                        distance_for(window, min_distance_)};
    const auto is_near = [&](const auto& entry) {
      const Member& other = entry.second;
      const double dx = own.x - other.x;
      const double dy = own.y - other.y;
      const double distance = std::min(own.distance, other.distance);
      return dx * dx + dy * dy < distance * distance;
    };
    const auto columns = cells_near(own.x);
    const auto rows = cells_near(own.y);
    for (int i = 0; i < 4; ++i) {
      const auto [first, end] = cells_.equal_range(rows[i / 2] * kRowOfCells + columns[i % 2]);
      if (std::any_of(first, end, is_near)) return false;
    }
    cells_.emplace(rows[0] * kRowOfCells + columns[0], own);
    return true;
  }

 private:
  static constexpr std::int64_t kRowOfCells = std::int64_t{1} << 31;

  struct Member {
    double x;
    double y;
    double distance;
  };

  /// Its own, and then the nearer neighbour.
  std::array<std::int64_t, 2> cells_near(double position) const {
    const auto half = static_cast<std::int64_t>(std::floor(2 * position / cell_side_));
    return {half >> 1, (half >> 1) + 2 * (half & 1) - 1};
  }

  std::optional<double> min_distance_;
  double cell_side_ = 1;
  std::unordered_multimap<std::int64_t, Member> cells_;
};

}  // namespace

void Contest::enter(int template_index, const Peaks& peaks) {
  const Footprint& window = windows_[template_index];
  const auto earlier = std::ssize(entries_);
  if (earlier == 0) entries_.reserve(peaks.best.size());
  for (const Peak& peak : peaks.best) {
    entries_.push_back(
        {{merit_of(score_, peak.score), window.top + peak.y, window.left + peak.x, template_index},
         std::to_array(peak.beside),
         std::to_array(peak.above_and_below)});
  }
  const auto newcomers = entries_.begin() + earlier;
  // A GPU sorts a short list itself.
  if (!std::is_sorted(newcomers, entries_.end())) std::sort(newcomers, entries_.end());
  if (!peaks.is_complete && !peaks.best.empty()) doubt_after(entries_.back().rank);
  std::inplace_merge(entries_.begin(), newcomers, entries_.end());
  if (std::ssize(entries_) > room_) doubt_after(entries_[room_ - 1].rank);
  if (!last_known_) return;
  entries_.erase(std::ranges::upper_bound(entries_, *last_known_, std::less{}, &Entry::rank),
                 entries_.end());
}

void Contest::doubt_after(Rank last) { last_known_ = std::min(last, last_known_.value_or(last)); }

std::optional<std::vector<Match>> Contest::winners(int count,
                                                   std::optional<double> min_distance) const {
  const std::size_t most = std::min<std::size_t>(count, entries_.size());
  Crowd crowd(windows_, min_distance, most);
  std::vector<Match> taken;
  taken.reserve(most);
  for (const Entry& entry : entries_) {
    const Footprint& window = windows_[entry.rank.template_index];
    if (crowd.try_join(entry.rank, window)) taken.push_back(match_of(entry, window, score_));
    if (std::ssize(taken) == count) return taken;
  }
  if (last_known_) return std::nullopt;
  return taken;
}

}  // namespace pixkern
