// What tests do with CUDA's own calls.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "cuda/gpu.hpp"
#include "harness.hpp"

namespace pixkern::test {

inline void replay_capture(
    const Stream& stream, const std::function<void()>& call,
    const std::function<void()>& between = [] {}) {
  synchronize(Device::cuda());
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(cuda::native(stream), cudaStreamCaptureModeGlobal), cudaSuccess);
  call();
  ASSERT_EQ(cudaStreamEndCapture(cuda::native(stream), &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
  between();
  for (int i = 0; i < 2; ++i) ASSERT_EQ(cudaGraphLaunch(replay, cuda::native(stream)), cudaSuccess);
  synchronize(Device::cuda(), stream);
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

inline std::int64_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
  return static_cast<std::int64_t>(free);
}

/// Holds the stream up while `call` queues its work, and then lets that finish.
inline void expect_no_wait(const Stream& stream, const std::function<void()>& call) {
  synchronize(Device::cuda(), stream);
  std::atomic<bool> is_queued = false;
  const auto hold = [](void* flag) {
    for (int i = 0; i < 5000 && !*static_cast<std::atomic<bool>*>(flag); ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  ASSERT_EQ(cudaLaunchHostFunc(cuda::native(stream), hold, &is_queued), cudaSuccess);
  const auto start = std::chrono::steady_clock::now();
  call();
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(4));
  is_queued = true;
  synchronize(Device::cuda(), stream);
}

}  // namespace pixkern::test
