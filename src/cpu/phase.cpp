#include "core/phase_correlation.hpp"
#include "cpu/fourier.hpp"
#include "cpu/stage_runner.hpp"

namespace pixkern::cpu {

std::vector<Shift> phase_correlate(const PhaseCorrelation& job) {
  return phase::correlate(StageRunner(), job, {});
}

}  // namespace pixkern::cpu
