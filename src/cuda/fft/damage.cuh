// The map that an inspection draws, and a repair reads: which patches of the output must be summed
// again. The host never learns whether any must, so both always run, and mostly end at once.
#pragma once

#include <cstdint>

#include "cuda/chosen.cuh"
#include "cuda/fft/steps.hpp"
#include "cuda/launch.cuh"

namespace pixkern::cuda::fft {

struct Damage {
  explicit Damage(const Work& work)
      : patches(work.job.output.shape, kPatchSamples, kPatchRows), flags(work.damage) {}

  /// Whether a rectangle of samples touches a damaged patch. Its rows wrap round.
  __device__ bool touches(Place corner, int samples, int rows) const {
    const int last = min((corner.x + samples - 1) / kPatchSamples, patches.across - 1);
    const int top = corner.y / kPatchRows;
    const int count = min((corner.y + rows - 1) / kPatchRows + 1 - top, patches.down);
    unsigned is_touched = 0;
    for (int x = corner.x / kPatchSamples; x <= last; ++x) {
      const std::uint8_t* column = flags + corner.image * patches.down * patches.across + x;
      int y = top % patches.down;
#pragma unroll 8
      for (int i = 0; i < count; ++i, y = y + 1 == patches.down ? 0 : y + 1)
        is_touched |= column[y * patches.across];
    }
    return is_touched != 0;
  }

  Tiling patches;
  std::uint8_t* flags;
};

}  // namespace pixkern::cuda::fft
