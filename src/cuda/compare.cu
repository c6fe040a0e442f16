#include "core/difference.hpp"
#include "cuda/kernels.hpp"
#include "cuda/stage_runner.cuh"

namespace pixkern::cuda {

void compare(const Gpu& gpu, const Comparison& job, Errors* totals, const Stream& stream) {
  sum_errors(stages::Runner{gpu, stream}, job, totals);
}

}  // namespace pixkern::cuda
