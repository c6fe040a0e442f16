// The size of a transform's tiles, and what they cost.
#pragma once

#include <optional>

#include "core/fft_tiles.hpp"

namespace pixkern::cpu {

struct FftChoice {
  FftTiling tiling;
  /// For each output sample, in the time of steps on vectors of 16 lanes. It is infinite if no tile
  /// may be as large as the taps.
  double cost;
};

struct FftNeeds {
  bool takes_doubles;
  /// Weighs against each point of a large tile, for memory beside the tile's own. It steers the
  /// choice, but would overstate the cost.
  double scratch_cost = 0;
};

/// No job costs less.
inline constexpr double kLeastFftCost = 170;

/// Turns such a cost into the steps that this processor's direct sums take meanwhile.
double steps_per_fft_cost();

/// It does not depend on the threads, lest the result's bits do.
FftChoice choose_tiles(int taps_across, int taps_down, const Shape& output, const FftNeeds& needs);
FftChoice choose_tiles(const Correlation& job);

/// Those that confine the damage of a wild sample, where they are far faster than direct sums.
std::optional<FftChoice> smallest_tiles(const Correlation& job);

}  // namespace pixkern::cpu
