// What every call of NPP needs.
#pragma once

#include <cuda_runtime_api.h>
#include <nppdefs.h>

#include <stdexcept>
#include <string>

#include <pixkern/image.hpp>

namespace pixkern::bench {

inline NppStreamContext default_context() {
  cudaDeviceProp gpu = {};
  if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess) throw std::runtime_error("NPP has no GPU");
  NppStreamContext context = {};
  context.nMultiProcessorCount = gpu.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = gpu.maxThreadsPerBlock;
  context.nSharedMemPerBlock = gpu.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = gpu.major;
  context.nCudaDevAttrComputeCapabilityMinor = gpu.minor;
  return context;
}

inline void check_npp(NppStatus status) {
  if (status != NPP_SUCCESS) throw std::runtime_error("NPP failed with " + std::to_string(status));
}

inline NppiSize npp_size(const Shape& shape) {
  return {static_cast<int>(shape.width), static_cast<int>(shape.height)};
}

}  // namespace pixkern::bench
