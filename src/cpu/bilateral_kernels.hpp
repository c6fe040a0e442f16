// The vector loops of the bilateral filter, compiled for each instruction set and form of point.
//
// They work on rows of floats, with a plane for each channel or field. They may overrun `count` by
// up to kSlack.
#pragma once

#include <array>
#include <optional>

#include "core/bilateral_point.hpp"
#include "cpu/weight_table.hpp"

// Promises the compiler that no step of the next loop reads what another writes.
#ifdef __clang__
#define PIXKERN_INDEPENDENT_STEPS _Pragma("clang loop vectorize(assume_safety)")
#else
#define PIXKERN_INDEPENDENT_STEPS _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

namespace pixkern::cpu {

/// The floats in the widest vector.
inline constexpr int kSlack = 16;
/// The same for the rows of a Sweep.
inline constexpr int kSweepSlack = WeightTable::kPartSize;

/// Where each channel's samples start.
using Planes = std::array<float*, kMaxChannels>;

/// A column of planes that are `pitch` apart.
template <int kCount>
Channels<kCount> channels_at(const float* first, std::ptrdiff_t pitch) {
  Channels<kCount> column;
  for (int i = 0; i < kCount; ++i) column[i] = first[i * pitch];
  return column;
}

/// A row of centres and its window.
struct Sweep {
  /// The spatial exponents of a line, from its middle.
  const float* space_along(std::ptrdiff_t line) const {
    return space + line * (2 * radius + 1) + radius;
  }

  /// rows[dy] is the first plane of those points, at the first centre's column.
  float* const* rows;
  /// The floats from one plane to the next.
  std::ptrdiff_t pitch;
  int count;
  int radius;
  /// The window is symmetric, so these serve its rows and its columns. They run from the middle
  /// line outwards.
  const int* reaches;
  const float* space;
  float range_factor;
  const WeightTable* table;
};

struct BilateralKernels {
  int fields;
  /// The planes of sums, less that of the weights.
  int values;

  void (*split)(const float* interleaved, int channels, int count, const Planes& planes);
  void (*merge)(const Planes& planes, int channels, int count, float* interleaved);

  /// To a row's columns from `first` on.
  void (*encode)(const Encoding& encoding, const Planes& samples, const Planes& guide, int first,
                 int count, float* row, int pitch);
  /// `unit` multiplies the samples first.
  void (*decode)(const Encoding& encoding, const Planes& samples, float unit, const Planes& guide,
                 int count, const float* sums, int pitch, float* results);

  /// Writes the centres' sums. A weight is 0 only if the whole window is missing.
  void (*gather)(Sweep sweep, float* sums);
  /// Pairs each centre with the points to its right and below it, in the rows from `first_dy` to
  /// `last_dy`. Each row's sums follow its points. Only for plain points.
  void (*pair)(Sweep sweep, int first_dy, int last_dy);
};

/// The best for this processor, if it has any.
std::optional<BilateralKernels> bilateral_kernels(const Bilateral& job, Weighing weighing);

}  // namespace pixkern::cpu
