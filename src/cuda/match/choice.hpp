// How a GPU should match a template. This needs no GPU.
#pragma once

#include <vector>

#include "core/matching.hpp"
#include "cuda/choice.hpp"
#include "cuda/fft/plan.hpp"

namespace pixkern::cuda::match {

/// The packed algorithm's widest template.
inline constexpr int kMostPackedColumns = 256;

/// Direct sums take so many windows at once, one above another.
inline constexpr int kStackRows = 4;

/// Fastest first. Only `packed` may decline the job.
std::vector<MatchAlgorithm> rank_algorithms(const Matching& job, const Abilities& gpu);

/// The `fft` algorithm keeps doubles for each score, so it takes a large job in such parts.
Shape fft_part(const Matching& job);
fft::Choice choose_tiles(const Matching& job);

}  // namespace pixkern::cuda::match
