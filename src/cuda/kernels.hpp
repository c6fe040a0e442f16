// What the .cu files offer the host code. The job's GPU is current.
#pragma once

#include "core/correlation.hpp"
#include "cuda/gpu.hpp"

namespace pixkern::cuda {

/// The lowest compute capability in this build, such as 75.
int oldest_architecture();
/// The one that the driver picks for the current GPU.
cudaError_t query_architecture(int& architecture);

/// Once for each GPU.
void prepare_banded(const Gpu& gpu);
bool banded_takes(const Gpu& gpu, const Correlation& job);
void correlate_banded(const Gpu& gpu, const Correlation& job);

/// Algorithm::dense or Algorithm::separable.
void correlate_tiled(const Gpu& gpu, const Correlation& job, Algorithm algorithm);

}  // namespace pixkern::cuda
