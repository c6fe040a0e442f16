#pragma once

#include <vector>

#include "core/matching.hpp"
#include "core/peaks.hpp"

namespace pixkern::cpu {

bool try_match(const Matching& job, MatchAlgorithm algorithm);
std::vector<Peaks> find_peaks(const std::vector<Matching>& jobs, const PeakSearch& search);

}  // namespace pixkern::cpu
