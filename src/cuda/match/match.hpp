// Template matching on a GPU, which is current.
#pragma once

#include <vector>

#include "core/matching.hpp"
#include "core/peaks.hpp"
#include "cuda/gpu.hpp"
#include "cuda/lanes.hpp"

namespace pixkern::cuda::match {

bool try_match(const Gpu& gpu, const Matching& job, MatchAlgorithm algorithm, const Stream& stream);
std::vector<Peaks> find_peaks(const Gpu& gpu, LanePool& lanes, const std::vector<Matching>& jobs,
                              const PeakSearch& search, const Stream& stream);

}  // namespace pixkern::cuda::match
