#include "cuda/gpu.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "cuda/kernels.hpp"

namespace pixkern::cuda {
namespace {

int attribute(cudaDeviceAttr name, int index) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, name, index), "query the GPU");
  return value;
}

/// The runtime has no way to leave a thread without a context; it would create one on GPU 0.
struct Driver {
  static const Driver& loaded() {
    static const Driver driver;
    return driver;
  }

  void* library = dlopen("libcuda.so.1", RTLD_LAZY);
  int (*get_context)(void**) = reinterpret_cast<int (*)(void**)>(dlsym(library, "cuCtxGetCurrent"));
  int (*set_context)(void*) = reinterpret_cast<int (*)(void*)>(dlsym(library, "cuCtxSetCurrent"));
};

cudaMemPool_t create_pool(int index, std::size_t memory_bytes) {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = index;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
  // Keeping memory between calls makes allocation cheap; the cap leaves the rest to the program.
  std::uint64_t kept_bytes = memory_bytes / 8;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "create a memory pool");
  return pool;
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Reported here, so that it does not fail a later call too.
  fail<Error::Kind::device>("cuda: could not {}: {}", action, cudaGetErrorString(status));
}

int grid_size(std::int64_t blocks) {
  if (blocks > kMostTiles) {
    fail("cuda: {} tiles are too many for one call; split the batch", blocks);
  }
  return static_cast<int>(blocks);
}

bool is_capturing(const Stream& stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(native(stream), &status), "query a stream");
  return status != cudaStreamCaptureStatusNone;
}

Stream create_stream(int index, unsigned flags) {
  const CurrentDevice current(index);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, flags), "create a stream");
  return Stream(std::shared_ptr<CUstream_st>(stream, [index](cudaStream_t ended) {
    const CurrentDevice its_own(index);
    cudaStreamDestroy(ended);
  }));
}

// The index has been checked, so these fail only with the whole context, which the next call
// reports.
CurrentDevice::CurrentDevice(int index) noexcept {
  void* context = nullptr;
  Driver::loaded().get_context(&context);
  int current = -1;
  if (context != nullptr) cudaGetDevice(&current);
  if (current == index) return;
  cudaSetDevice(index);
  // GPU 0 is what a thread without a context would use anyway.
  if (context != nullptr || index != 0) previous_ = context;
}

CurrentDevice::~CurrentDevice() {
  if (previous_) Driver::loaded().set_context(*previous_);
}

Gpu::Gpu(int device_index) : index(device_index) {
  const CurrentDevice current(index);
  if (const cudaError_t status = query_architecture(architecture); status != cudaSuccess) {
    cudaGetLastError();
    fail<Error::Kind::device>(
        "cuda:{} (compute capability {}.{}) is not available: {}; use the cpu device, or build for "
        "this GPU with CUDA_ARCH",
        index, attribute(cudaDevAttrComputeCapabilityMajor, index),
        attribute(cudaDevAttrComputeCapabilityMinor, index), cudaGetErrorString(status));
  }
  multiprocessors = attribute(cudaDevAttrMultiProcessorCount, index);
  shared_bytes_per_multiprocessor = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor, index);
  shared_bytes_per_block = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, index);
  has_fast_doubles = attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, index) <= 4;
  std::size_t free_bytes = 0;
  check(cudaMemGetInfo(&free_bytes, &memory_bytes), "query the GPU");
  pool = create_pool(index, memory_bytes);
}

int Gpu::resident_blocks(int shared_bytes, int most) const {
  constexpr int kReservedBytes = 1024;  // The driver's, in each block.
  return multiprocessors *
         std::clamp(shared_bytes_per_multiprocessor / (shared_bytes + kReservedBytes), 1, most);
}

std::shared_ptr<void> Gpu::allocate(std::int64_t bytes, const Stream& stream) const {
  void* memory = nullptr;
  const cudaError_t status = std::cmp_greater(bytes, memory_bytes)
                                 ? cudaErrorMemoryAllocation
                                 : cudaMallocFromPoolAsync(&memory, bytes, pool, native(stream));
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    fail<Error::Kind::memory>("cuda:{}: no memory for {} bytes; free some, or use the cpu device",
                              index, bytes);
  }
  check(status, "allocate memory");
  return {memory, [device = index, stream](void* pointer) {
            const CurrentDevice current(device);
            cudaFreeAsync(pointer, native(stream));
          }};
}

}  // namespace pixkern::cuda
