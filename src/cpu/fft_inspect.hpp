// Judges each window of a suspect tile.
#pragma once

#include "core/fft_guard.hpp"
#include "cpu/tiles.hpp"

namespace pixkern::cpu {

/// Mends one channel's outputs in `region`. Returns whether any must be summed again.
bool inspect(const Correlation& job, const Tile& region, int channel, const Inspector& inspector);

}  // namespace pixkern::cpu
