// Turns the peaks of several templates in one picture into matches.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "core/peaks.hpp"

namespace pixkern {

/// Two matches keep the lesser of their windows' distances.
inline double distance_for(const Footprint& window, std::optional<double> min_distance) {
  return min_distance.value_or(0.5 * std::min(window.width, window.height));
}

/// The better first, then in row order, then by template.
struct Rank {
  static Rank of(const Match& match, Score score) {
    return {merit_of(score, static_cast<float>(match.score)), static_cast<int>(match.top),
            static_cast<int>(match.left), match.template_index};
  }

  bool operator<(const Rank& other) const {
    if (merit != other.merit) return merit > other.merit;
    return std::tie(top, left, template_index) <
           std::tie(other.top, other.left, other.template_index);
  }

  float merit;
  int top;
  int left;
  int template_index;
};

/// A back end gives only each template's best peaks. Their ranking is whole down to the first point
/// at which one of those lists ends, and that is often far enough.
class Contest {
 public:
  struct Entry {
    bool operator<(const Entry& other) const { return rank < other.rank; }

    Rank rank;
    std::array<float, 2> beside;
    std::array<float, 2> above_and_below;
  };

  /// Keeps `room` peaks at most. Each template has a window, that of its first score.
  Contest(std::span<const Footprint> windows, Score score, std::int64_t room)
      : windows_(windows), score_(score), room_(room) {}

  void enter(int template_index, const Peaks& peaks);

  /// Takes each peak that is far enough from the better ones that it has taken. Gives nothing if
  /// that needs more peaks.
  std::optional<std::vector<Match>> winners(int count, std::optional<double> min_distance) const;

 private:
  void doubt_after(Rank last);

  std::span<const Footprint> windows_;
  Score score_;
  std::int64_t room_;
  /// In order.
  std::vector<Entry> entries_;
  /// Nothing is known of peaks that rank below it.
  std::optional<Rank> last_known_;
};

}  // namespace pixkern
