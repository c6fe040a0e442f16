// Asks for peaks, and for more of them, until they settle the matches.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "core/peaks.hpp"

namespace pixkern {

/// That there are templates, and that the count, the threshold and the distance make sense.
void check_search(std::string_view operation, const FindOptions& options, std::size_t templates);

/// Some templates in some pictures.
struct Round {
  std::int64_t end_picture() const { return first_picture + pictures; }
  /// The same templates in other pictures.
  Round in(std::int64_t first, std::int64_t count) const {
    return {first_template, end_template, first, count};
  }

  int first_template;
  int end_template;
  std::int64_t first_picture;
  std::int64_t pictures;
};

struct Search {
  /// A round has no more, unless one picture's share passes it.
  static constexpr std::int64_t kPeaksAtOnce = 1 << 16;

  /// By picture, and then best first.
  std::vector<Match> run() const;

  /// For each template, the window of its first score.
  std::span<const Footprint> windows;
  const FindOptions& options;
  std::int64_t pictures;
  std::int64_t most_pictures_of_round;
  /// How many peaks to begin with, for each template and picture.
  std::int64_t first_wanted;
  /// Gives those of the first template in each picture, then those of the next.
  std::function<std::vector<Peaks>(const Round&, const PeakSearch&)> peaks_of;
};

}  // namespace pixkern
