#include "core/phase_correlation.hpp"
#include "cuda/fourier.hpp"
#include "cuda/stage_runner.cuh"

namespace pixkern::cuda {

std::vector<Shift> phase_correlate(const Gpu& gpu, const PhaseCorrelation& job,
                                   const Stream& stream) {
  return phase::correlate(stages::Runner{gpu, stream}, job, stream);
}

}  // namespace pixkern::cuda
