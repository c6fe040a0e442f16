#include "ops/contest.hpp"

#include <algorithm>
#include <bit>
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

/// The centres of the matches so far. Each is in a grid whose cells are two to four times as wide
/// as its distance, so that a cell holds few, and a newcomer's rivals lie in the four nearest.
class Crowd {
 public:
  explicit Crowd(std::size_t most) : cells_(4 * most) {}

  bool try_join(const Rank& place, const Footprint& window, double distance) {
    const Member own = {2 * std::int64_t{place.left} + window.width,
                        2 * std::int64_t{place.top} + window.height, 2 * distance};
    const auto is_near = [&](const auto& entry) {
      const Member& other = entry.second;
      const auto dx = static_cast<double>(own.x - other.x);
      const auto dy = static_cast<double>(own.y - other.y);
      return std::sqrt(dx * dx + dy * dy) < std::min(own.distance, other.distance);
    };
    for (std::uint64_t left = grids_; left != 0; left &= left - 1) {
      for (int cell = 0; cell < 4; ++cell) {
        const auto [first, end] = cells_.equal_range(key_of(own, std::countr_zero(left), cell));
        if (std::any_of(first, end, is_near)) return false;
      }
    }
    const auto reach = static_cast<std::uint64_t>(std::ceil(std::clamp(own.distance, 1.0, 0x1p34)));
    grids_ |= std::bit_ceil(reach);
    cells_.emplace(key_of(own, std::countr_zero(std::bit_ceil(reach)), 0), own);
    return true;
  }

 private:
  /// In half pixels.
  struct Member {
    std::int64_t x;
    std::int64_t y;
    double distance;
  };

  /// Cell 0 is the member's own, and the others are its nearest. Keys that collide cost only time.
  static std::uint64_t key_of(const Member& member, int grid, int cell) {
    const auto index = [&](std::int64_t position, int step) -> std::uint64_t {
      const std::int64_t half = position >> grid;
      return (half >> 1) + step * (2 * (half & 1) - 1);
    };
    return (index(member.y, cell / 2) << 32) + (index(member.x, cell % 2) << 6) + grid;
  }

  /// For each grid in use, half the side of a cell, which is a power of two.
  std::uint64_t grids_ = 0;
  std::unordered_multimap<std::uint64_t, Member> cells_;
};

}  // namespace

void Contest::enter(int template_index, const Peaks& peaks) {
  const Footprint& window = windows_[template_index];
  std::vector<Entry> newcomers;
  newcomers.reserve(peaks.best.size());
  for (const Peak& peak : peaks.best) {
    newcomers.push_back(
        {{merit_of(score_, peak.score), window.top + peak.y, window.left + peak.x, template_index},
         std::to_array(peak.beside),
         std::to_array(peak.above_and_below)});
  }
  // A GPU sorts a short list itself.
  if (!std::ranges::is_sorted(newcomers, std::less{})) std::ranges::sort(newcomers, std::less{});
  if (!peaks.is_complete && !newcomers.empty()) doubt_after(newcomers.back().rank);
  std::vector<Entry> all(entries_.size() + newcomers.size());
  std::ranges::merge(entries_, newcomers, all.begin(), std::less{});
  entries_ = std::move(all);
  if (std::ssize(entries_) > room_) doubt_after(entries_[room_ - 1].rank);
  if (!last_known_) return;
  entries_.erase(std::ranges::upper_bound(entries_, *last_known_, std::less{}, &Entry::rank),
                 entries_.end());
}

void Contest::doubt_after(Rank last) { last_known_ = std::min(last, last_known_.value_or(last)); }

std::optional<std::vector<Match>> Contest::winners(int count,
                                                   std::optional<double> min_distance) const {
  const std::size_t most = std::min<std::size_t>(count, entries_.size());
  Crowd crowd(most);
  std::vector<Match> taken;
  taken.reserve(most);
  for (const Entry& entry : entries_) {
    const Footprint& window = windows_[entry.rank.template_index];
    if (crowd.try_join(entry.rank, window, distance_for(window, min_distance)))
      taken.push_back(match_of(entry, window, score_));
    if (std::ssize(taken) == count) return taken;
  }
  if (last_known_) return std::nullopt;
  return taken;
}

}  // namespace pixkern
