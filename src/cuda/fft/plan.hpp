// The tiles in which a GPU should transform a job. This needs no GPU.
#pragma once

#include "core/fft_tiles.hpp"

namespace pixkern::cuda::fft {

/// The tiles that one block takes there and back. They hold floats.
struct Fused {
  static constexpr int kSide = 128;
  static constexpr int kLeastGuardedRows = 12;
  static constexpr int kSharedBytes = 129 << 10;
};

/// Samples beyond this stand for missing data, and would drown all others in their tile.
inline constexpr double kWildest = 0x1p60;

struct Choice {
  FftTiling tiling;
  /// Roughly what Hopper GPUs take.
  double microseconds;
};

/// No job takes less.
inline constexpr double kLeastMicroseconds = 17;

struct Problem {
  Shape output;
  int kernel_width;
  int kernel_height;
  bool takes_doubles;
  /// Rather than find it in the cache.
  bool makes_spectrum;
};

/// Among the tiles that take three launches.
Choice choose_passes(const Problem& problem);

/// `shared_bytes` is the most that a block may have.
Choice choose_tiles(const Correlation& job, int shared_bytes);

}  // namespace pixkern::cuda::fft
