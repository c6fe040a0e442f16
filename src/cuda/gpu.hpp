// One GPU, as the kernels' launchers see it.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>
#include <optional>

#include <pixkern/device.hpp>

#include "core/cache.hpp"
#include "cuda/choice.hpp"

namespace pixkern::cuda {

/// Throws unless `status` is success. `action` completes "could not ...".
void check(cudaError_t status, const char* action);

inline constexpr int kMostTiles = (1 << 30) - 1;

/// The blocks of a one-dimensional grid; throws if there are too many.
int grid_size(std::int64_t blocks);

inline cudaStream_t native(const Stream& stream) {
  return static_cast<cudaStream_t>(stream.native());
}

/// Whether work on the stream goes into a CUDA graph.
bool is_capturing(const Stream& stream);

Stream create_stream(int index, unsigned flags);

/// Makes a GPU current on this thread, and puts the caller's back afterwards.
class CurrentDevice {
 public:
  explicit CurrentDevice(int index) noexcept;
  ~CurrentDevice();
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;

 private:
  /// The CUcontext to put back, which is null if the thread had none.
  std::optional<void*> previous_;
};

struct Gpu {
  explicit Gpu(int device_index);

  /// Memory from `pool`, valid and later freed in the order of `stream`.
  std::shared_ptr<void> allocate(std::int64_t bytes, const Stream& stream) const;

  /// How many blocks run at once, if registers allow `most` on each multiprocessor.
  int resident_blocks(int shared_bytes, int most) const;

  Abilities abilities() const {
    return {architecture >= 80, has_fast_doubles, shared_bytes_per_block};
  }

  int index;
  /// What the code that runs here was compiled for, such as 90. It can be older than the GPU.
  int architecture = 0;
  /// Data-centre GPUs multiply doubles at half the rate of floats; others at a 32nd or less.
  bool has_fast_doubles = false;
  int multiprocessors = 0;
  int shared_bytes_per_multiprocessor = 0;
  int shared_bytes_per_block = 0;
  std::size_t memory_bytes = 0;
  cudaMemPool_t pool = nullptr;
  mutable Cache cache;
};

}  // namespace pixkern::cuda
