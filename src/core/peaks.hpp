// The local peaks of a map of scores, for every back end.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "core/match_score.hpp"

namespace pixkern {

/// Higher is better. It is never -0, so that its bits order it.
PIXKERN_PORTABLE float merit_of(Score score, float value) {
  return is_distance(score) ? 0 - value : 0 + value;
}

struct alignas(16) Peak {
  int x;
  int y;
  float score;
  /// The scores before and after it along each axis, which are NaN past the map's edge.
  float beside[2];
  float above_and_below[2];
};

/// One picture's scores.
struct ScoreMap {
  PIXKERN_PORTABLE float at(int x, int y) const {
    return x < 0 || y < 0 || x >= width || y >= height ? NAN : data[y * pitch + x];
  }

  /// Whether none of its eight neighbours is better, or as good and earlier in row order.
  PIXKERN_PORTABLE bool is_peak(int x, int y) const {
    const float own = merit_of(score, at(x, y));
    bool is_beaten = false;
    PIXKERN_UNROLL
    for (int i = 0; i < 9; ++i) {
      const float other = merit_of(score, at(x + i % 3 - 1, y + i / 3 - 1));
      is_beaten |= i < 4 ? other >= own : other > own;
    }
    return !is_beaten;
  }

  PIXKERN_PORTABLE Peak peak(int x, int y) const {
    return {x, y, at(x, y), {at(x - 1, y), at(x + 1, y)}, {at(x, y - 1), at(x, y + 1)}};
  }

  const float* data;
  /// In floats.
  std::int64_t pitch;
  int width;
  int height;
  Score score;
};

struct PeakSearch {
  /// So that a position takes 32 bits.
  static constexpr std::int64_t kMostScores = std::int64_t{1} << 32;

  /// For each picture.
  int wanted;
  /// It is finite. Scores of less merit, and NaNs, are no peaks.
  float least_merit;
};

/// Peaks rank by merit, and then in row order.
struct Peaks {
  /// All that rank above some point, in any order: no more than were wanted, and at least one if
  /// there is any.
  std::vector<Peak> best;
  /// That there are no others. It may be false when there are none, but not if as many were wanted
  /// as there are scores.
  bool is_complete = false;
  /// If not, the template has no such score, and the rest means nothing.
  bool is_defined = true;
};

}  // namespace pixkern
