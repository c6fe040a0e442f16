// How a GPU should match a template. This needs no GPU.
#pragma once

#include <vector>

#include "core/matching.hpp"
#include "cuda/choice.hpp"
#include "cuda/fft/plan.hpp"

namespace pixkern::cuda::match {

/// The packed algorithm's widest template.
inline constexpr int kMostPackedColumns = 256;

/// Fastest first. Only `packed` may decline the job.
std::vector<MatchAlgorithm> rank_algorithms(const Matching& job, const Abilities& gpu);

/// Under so small a template, `fft` does better to sum the products beside the moments.
inline bool skips_transforms(const Matching& job) { return !job.mask && job.area() <= 64; }

/// The `fft` algorithm keeps doubles for each score, so it takes a large job in such parts.
Shape fft_part(const Matching& job);
fft::Choice choose_tiles(const Matching& job);

}  // namespace pixkern::cuda::match
