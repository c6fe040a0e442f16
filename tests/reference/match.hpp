// The definition of template matching, in doubles. It shares no logic with the library.
#pragma once

#include "reference/filter.hpp"

namespace pixkern::reference {

struct Template {
  Pixels pixels;
  Score score = Score::zncc;
  Extent extent = Extent::valid;
  std::optional<Pixels> mask = std::nullopt;
};

/// A template's top-left corner in an image.
struct Place {
  std::int64_t left = 0;
  std::int64_t top = 0;
  std::int64_t picture = 0;
};

struct ExactScore {
  /// Whether the library may give that.
  bool allows(float actual) const;

  double value;
  double tolerance = 0;
};

Shape shape_of_scores(const Shape& image, const Shape& pattern, Extent extent);
/// The place that the first score is for.
Place first_place(const Shape& pattern, Extent extent);

ExactScore score_at(const Template& pattern, const Pixels& image, const Place& place);

/// One picture's local peaks in a map of scores, the best first, at their places in that map. Of
/// the options, the score and the threshold count.
std::vector<Match> ranked_peaks(const Pixels& scores, int picture, const FindOptions& options);

/// What find_template picks, given each template's shape and its map of scores.
std::vector<Match> pick(const std::vector<Shape>& patterns, const std::vector<Pixels>& scores,
                        const FindOptions& options);

/// NaN past the map's edge.
double score_in(const Pixels& scores, const Place& place);

}  // namespace pixkern::reference
