#pragma once

#include "core/peaks.hpp"

namespace pixkern::cpu {

/// The best peaks of one map. They do not depend on the threads.
Peaks scan_for_peaks(const ScoreMap& map, const PeakSearch& search, int threads);

}  // namespace pixkern::cpu
