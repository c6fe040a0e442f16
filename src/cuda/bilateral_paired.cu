#include "cuda/bilateral_paired.cuh"
#include "cuda/kernels.hpp"

namespace pixkern::cuda {

bool bilateral_paired(const Gpu& gpu, const Bilateral& job, const Stream& stream) {
  using namespace paired;
  if (job.is_keyed || job.radius != 4 || job.is_l1) return false;
  if (job.values() == 1) return run<Tile<PlainForm<1>, 4, 16, 128, 4>>(gpu, job, stream);
  if (job.values() == 3) return run<Tile<PlainForm<3>, 4, 8, 128, 4>>(gpu, job, stream);
  return false;
}

}  // namespace pixkern::cuda
