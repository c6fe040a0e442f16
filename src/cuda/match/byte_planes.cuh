// uint8 pixels in the form that the packed algorithm loads.
#pragma once

#include <cstdint>
#include <memory>

#include "cuda/match/steps.hpp"
#include "cuda/views.cuh"

namespace pixkern::cuda::match {

/// Under a mask, a channel's samples follow the high and the low bytes of their squares.
inline constexpr int kMaskedPlanes = 3;

/// A plane for each channel, whose windows start on words: the job's own, or else in `scratch`.
Source<std::uint8_t> aligned_planes(const Work& work, std::shared_ptr<void>& scratch);

}  // namespace pixkern::cuda::match
