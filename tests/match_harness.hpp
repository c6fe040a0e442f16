// The harness for template matching.
#pragma once

#include "harness.hpp"
#include "reference/match.hpp"

namespace pixkern::test {

using reference::Place;
using reference::Template;

inline constexpr Score kScores[] = {Score::cc,   Score::ncc, Score::zcc,
                                    Score::zncc, Score::ssd, Score::nssd};
inline constexpr Extent kExtents[] = {Extent::valid, Extent::same, Extent::full};

struct MatchCase {
  Pixels image;
  Template pattern;
  /// Where the template's copies lie. These are checked however large the case is.
  std::vector<Place> copies = {};
  /// The library gets each channel as an image of its own.
  bool is_planar = false;
  /// The template's and the mask's too.
  Placement input_placement = {};
  Placement output_placement = {};
};

/// Checks the public call, and every way to force it, against the reference. Of a large map that
/// takes a sample, the copies, and windows on which two ways differ.
void check_match(Device device, const MatchCase& test);
/// Checks a map that was made some other way.
testing::AssertionResult has_scores(const ConstView& scores, const MatchCase& test);

/// Checks find_template against the reference's picks from the device's own maps, and returns what
/// it found. `masks` replaces those in the options, and has none or one for each template.
std::vector<Match> check_find(Device device, const Pixels& image,
                              const std::vector<Pixels>& patterns, FindOptions options = {},
                              const std::vector<std::optional<Pixels>>& masks = {});
testing::AssertionResult same_matches(const std::vector<Match>& actual,
                                      const std::vector<Match>& expected);

}  // namespace pixkern::test
