// What the .cu files offer the host code. The job's GPU is current.
#pragma once

#include "core/bilateral.hpp"
#include "core/correlation.hpp"
#include "core/difference.hpp"
#include "cuda/gpu.hpp"

namespace pixkern::cuda {

/// The lowest compute capability in this build, such as 75.
int oldest_architecture();
/// The one that the driver picks for the current GPU.
cudaError_t query_architecture(int& architecture);

void correlate_by_fft(const Gpu& gpu, const Correlation& job);
void compare(const Gpu& gpu, const Comparison& job, Errors* totals, const Stream& stream);

// Each returns false if the job is beyond it.
bool correlate_banded(const Gpu& gpu, const Correlation& job);
bool correlate_banded_separable(const Gpu& gpu, const Correlation& job);
bool correlate_box(const Gpu& gpu, const Correlation& job);
/// Algorithm::dense, separable or two_passes.
bool correlate_tiled(const Gpu& gpu, const Correlation& job, Algorithm algorithm);
bool bilateral_paired(const Gpu& gpu, const Bilateral& job, const Stream& stream);
/// Weighing::gathered or spread.
bool bilateral_gathered(const Gpu& gpu, const Bilateral& job, Weighing weighing,
                        const Stream& stream);

}  // namespace pixkern::cuda
