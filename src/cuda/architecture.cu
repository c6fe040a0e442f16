#include <algorithm>

#include "cuda/kernels.hpp"

namespace pixkern::cuda {
namespace {

__global__ void probe() {}

}  // namespace

int oldest_architecture() { return std::min({__CUDA_ARCH_LIST__}) / 10; }

cudaError_t query_architecture(int& architecture) {
  cudaFuncAttributes attributes = {};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, probe);
  architecture = attributes.ptxVersion;
  return status;
}

}  // namespace pixkern::cuda
