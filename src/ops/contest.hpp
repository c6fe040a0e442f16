// Turns the peaks of several templates in one picture into matches.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/peaks.hpp"

namespace pixkern {

/// That there are templates, and that the count, the threshold and the distance make sense.
void check_search(std::string_view operation, const FindOptions& options, std::size_t templates);

/// The threshold, as a finite merit.
float least_merit(const FindOptions& options);

/// The better first, then in row order, then by template.
struct MatchOrder {
  bool operator()(const Match& a, const Match& b) const;

  Score score;
};

/// A back end gives only each template's best peaks. Their ranking is whole down to the first point
/// at which one of those lists ends, and that is often far enough.
class Contest {
 public:
  /// Holds about `room` peaks at most. Each template has a window, that of its first score.
  Contest(std::span<const Footprint> windows, Score score, std::int64_t room)
      : windows_(windows), order_{score}, room_(room) {}

  void enter(int template_index, const Peaks& peaks);

  /// Takes each peak that is far enough from the better ones that it has taken. Gives nothing if
  /// that needs more peaks.
  std::optional<std::vector<Match>> winners(int count, std::optional<double> min_distance);

 private:
  void cut_after(const Match& last);

  std::span<const Footprint> windows_;
  MatchOrder order_;
  std::int64_t room_;
  std::vector<Match> entries_;
  /// Nothing is known of peaks that rank below it.
  std::optional<Match> last_known_;
};

}  // namespace pixkern
