// Taps in the forms that back ends use.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <pixkern/kernel.hpp>

namespace pixkern {

using Values = std::vector<double>;

/// Doubles hold every whole number up to here.
inline constexpr double kMaxExact = 0x1p53;

bool is_whole_within(double value, double limit);

/// The zeros at each end of one of several sets.
int padding_of(const double* factor);

/// What planning needs to know of a list of taps.
struct TapSummary {
  static TapSummary of(const double* taps, std::size_t count);
  static TapSummary of(const Values& taps) { return of(taps.data(), taps.size()); }

  double peak() const { return std::max(-lowest, highest); }

  double sum = 0;
  /// The sum of the magnitudes.
  double weight = 0;
  double lowest = 0;
  double highest = 0;
  /// Of those that are not 0.
  double least_magnitude = INFINITY;
  /// Whether all are whole numbers within Kernel::kMaxWholeTap.
  bool whole = true;
};

/// Either `dense`, or the factors `row` and `column`, which are found wherever they exist. The
/// summary is that of the whole kernel, and its weight bounds every partial sum of every pass.
struct Taps : TapSummary {
  static Taps from_dense(int width, int height, Values dense);
  /// `sets` above 1 gives each image of a batch its own factors. They are symmetric, add up to 1,
  /// are padded with zeros to one length, and lie one after another.
  static Taps from_factors(Values row, Values column, int sets = 1);

  bool separable() const { return dense.empty(); }
  bool is_exact() const { return whole && is_whole_within(divisor, kMaxExact); }
  double area() const { return 1.0 * width * height; }

  double at(int x, int y) const { return separable() ? row[x] * column[y] : dense[y * width + x]; }
  /// All of them in row order.
  Values table() const;
  /// Tells these taps from others of their size, whichever Kernel holds them.
  std::size_t fingerprint() const;

  /// Some of the sets, without the padding that they all have.
  Taps unpadded(int first, int count) const;
  /// Turned by 180 degrees.
  Taps flipped() const;
  Taps negated() const;

  int width = 0;
  int height = 0;
  int sets = 1;
  Values dense;
  Values row;
  Values column;
  /// Positive.
  double divisor = 1;
  /// Of `dense`, which is too long to hash at each call.
  std::size_t dense_hash = 0;
};

/// A Kernel, with any sign of its scale moved into the taps.
struct AnalysedKernel {
  Taps taps;
  Taps flipped_taps;
  Anchor anchor;
  double scale;
};

}  // namespace pixkern
