#include "cuda/lanes.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "cuda/gpu.hpp"

namespace pixkern::cuda {
namespace {

constexpr std::int64_t kMinPinnedBytes = 2 << 20;

void pin(Lane& lane, std::int64_t bytes) {
  const std::size_t size = std::bit_ceil<std::size_t>(std::max(bytes, kMinPinnedBytes));
  void* memory = nullptr;
  check(cudaMallocHost(&memory, size), "pin host memory");
  lane.staging = {memory, cudaFreeHost};
  lane.bytes = static_cast<std::int64_t>(size);
}

}  // namespace

std::shared_ptr<const Lane> LanePool::borrow(std::int64_t bytes) {
  const CurrentDevice current(index_);
  if (bytes > Lane::kMaxPinnedBytes) {
    return std::make_shared<Lane>(Lane{create_stream(index_, cudaStreamNonBlocking),
                                       backend_for(Device::cpu()).allocate(bytes, {}), bytes});
  }
  std::unique_ptr<Lane> lane = take_idle();
  if (lane->bytes < bytes) pin(*lane, bytes);
  return {lane.release(), [this](Lane* returned) { keep(std::unique_ptr<Lane>(returned)); }};
}

std::unique_ptr<Lane> LanePool::take_idle() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty())
    return std::make_unique<Lane>(Lane{create_stream(index_, cudaStreamNonBlocking)});
  std::unique_ptr<Lane> lane = std::move(idle_.back());
  idle_.pop_back();
  return lane;
}

void LanePool::keep(std::unique_ptr<Lane> lane) {
  if (const std::scoped_lock lock(mutex_); idle_.size() < Lane::kMaxKept) {
    idle_.push_back(std::move(lane));
    return;
  }
  const CurrentDevice current(index_);
  lane.reset();
}

}  // namespace pixkern::cuda
