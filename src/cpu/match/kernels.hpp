// The vector loops of template matching, compiled for each instruction set.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <tuple>

#include "core/match_score.hpp"

namespace pixkern::cpu {

/// What makes a Scorer.
struct Scoring {
  Scorer scorer() const { return {score, whole, summary}; }

  Score score;
  Wholeness whole;
  TemplateSummary summary;
};

/// One channel's sums for a row of windows, as ByteChannel takes them.
struct ByteRow {
  const std::int32_t* cross;
  const std::int32_t* sums;
  const std::int32_t* squares;
};

/// The shares of a row's earlier channels.
struct ByteTotals {
  double* numerators;
  double* energies;
  /// Whether there are none, whatever the rows hold.
  bool is_empty;
};

struct ByteKernels {
  /// sums[x] += entering[x]^2 - leaving[x]^2; `leaving` may be null.
  void (*slide_squares)(const std::uint8_t* entering, const std::uint8_t* leaving, int count,
                        std::int32_t* sums);
  void (*add_shares)(ByteChannel channel, ByteRow row, ByteTotals totals, int count);
  /// Takes the last channel.
  void (*score)(ByteChannel channel, ByteRow row, ByteTotals totals, ByteScorer scorer, int count,
                float* scores);
  /// The same for a lone channel whose totals fit in an int32, though their terms may wrap.
  void (*score_small_grey)(ByteChannel channel, ByteRow row, ByteScorer scorer, int count,
                           float* scores);
};

/// DirectSums side by side.
struct DirectLanes {
  static constexpr int kCount = 192;

  /// Only so many are zeroed.
  explicit DirectLanes(int count) {
    for (double* row : {products, squares, sums[0], sums[1], sums[2], sums[3]})
      std::fill_n(row, count, 0);
  }

  DirectSums operator[](int x) const {
    return {products[x], squares[x], {sums[0][x], sums[1][x], sums[2][x], sums[3][x]}};
  }

  alignas(64) double products[kCount];
  double squares[kCount];
  double sums[kMaxChannels][kCount];
};

/// Some rows of one channel of the template, and the samples under them.
struct DirectOperands {
  int channel;
  int width;
  int rows;
  /// NaN where the mask drops them.
  const double* taps;
  double tap_pivot;
  const double* samples;
  std::ptrdiff_t pitch;
  /// One for each window.
  const double* pivots;
};

struct DirectKernels {
  /// Each lane takes one of `count` neighbouring windows.
  void (*add_windows)(const DirectOperands& operands, int count, DirectLanes& lanes);
  /// The lanes share the columns of one window.
  void (*add_window)(const DirectOperands& operands, DirectLanes& lanes);
  void (*score)(const Scoring& scoring, const DirectLanes& lanes, int count, float* scores);
};

/// The samples of a channel that take part in shared sums. The others, NaNs too, are wild.
struct Range {
  bool holds(double sample) const { return std::min(std::max(sample, lowest), highest) == sample; }
  double centred(double sample) const { return holds(sample) ? sample - pivot : 0; }

  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  double pivot = 0;
};

struct Census {
  void add(const Census& other) {
    tame = {std::min(tame.lowest, other.tame.lowest), std::max(tame.highest, other.tame.highest)};
    has_wild |= other.has_wild;
  }

  Range tame;
  bool has_wild = false;
};

/// Stands in the map for a score that is in doubt. It is a NaN that no arithmetic makes.
inline constexpr std::uint32_t kDoubtBits = 0x7FC0'D0B7;
inline constexpr float kDoubt = std::bit_cast<float>(kDoubtBits);
inline bool is_doubt(float score) { return std::bit_cast<std::uint32_t>(score) == kDoubtBits; }

/// SharedSums for a row of windows. Channels past the last have rows of zeros.
struct SharedRow {
  std::array<double, kMaxChannels> pivots;
  std::array<const double*, kMaxChannels> sums;
  const double* squares;
  double error;
  const double* cross;
  double noise;
  /// A window that has no breaks is flat, and all its samples equal its corner's.
  const std::int32_t* breaks;
  std::array<const double*, kMaxChannels> corners;
  /// A window that has wild samples gets `wild_score`.
  const std::int32_t* wilds;
  float wild_score;
};

/// Of a row of windows.
struct Extremes {
  /// Among those that are not flat.
  float least_spread;
  float highest_score;
};

/// Into and out of a transform, whose complex values hold two real tiles.
template <class Real>
struct TransformKernels {
  void (*centre)(const double* samples, Range range, double scale, int count, Real* out);
  void (*centre_bytes)(const std::uint8_t* samples, int pivot, Real scale, int count, Real* out);
  void (*split)(const Real* values, double scale, int count, double* real_part,
                double* imaginary_part);
};

struct SharedKernels {
  /// `slide_along` reads and writes so many values past its count.
  static constexpr int kOverrun = 4;

  Census (*census)(const double* samples, Range limits, int count);
  Census (*census_of_bytes)(const std::uint8_t* samples, int count);
  /// These two set marks to 1, and clear none. A break is a cell of 2x2 samples that are not all
  /// equal; its right column lies `step` from its left.
  void (*mark_wilds)(const double* samples, Range range, int count, std::uint8_t* marks);
  void (*mark_breaks)(const double* upper, const double* lower, int step, int count,
                      std::uint8_t* marks);
  /// Adds the centred samples of one row and their squares, and subtracts another's if there is
  /// one.
  void (*slide_down)(const double* entering, const double* leaving, Range range, int count,
                     double* sums, double* squares);
  void (*slide_bytes_down)(const std::uint8_t* entering, const std::uint8_t* leaving, int pivot,
                           int count, double* sums, double* squares);
  /// out[x] sums the `width` values up to x. They follow `width` + kOverrun zeros.
  void (*slide_along)(const double* values, int width, int count, double* out);
  /// Returns the doubts.
  int (*score)(const Scoring& scoring, int channels, const SharedRow& row, int count,
               float* scores);
  /// zncc in floats, from exact moments and with no verdicts. The second takes any channels.
  Extremes (*score_grey_plainly)(const TemplateSummary& pattern, const SharedRow& row, int count,
                                 float* scores);
  decltype(score_grey_plainly) score_plainly;
  std::tuple<TransformKernels<float>, TransformKernels<double>> transforms;
};

struct MatchKernels {
  DirectKernels direct(Score score) const { return is_distance(score) ? differences : products; }

  ByteKernels bytes;
  DirectKernels products;
  DirectKernels differences;
  SharedKernels shared;
};

/// The best set for this processor.
MatchKernels match_kernels();

}  // namespace pixkern::cpu
