#include "cuda/lanes.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "cuda/gpu.hpp"

namespace pixkern::cuda {
namespace {

constexpr std::int64_t kMinPinnedBytes = 2 << 20;
/// Anything larger goes through ordinary memory, which is not kept.
constexpr std::int64_t kMaxPinnedBytes = 16 << 20;

void provide(Lane& lane, std::int64_t bytes) {
  if (bytes > kMaxPinnedBytes) {
    lane.staging = backend_for(Device::cpu()).allocate(bytes, {});
    lane.bytes = bytes;
    return;
  }
  const std::size_t size = std::bit_ceil<std::size_t>(std::max(bytes, kMinPinnedBytes));
  void* memory = nullptr;
  check(cudaMallocHost(&memory, size), "pin host memory");
  lane.staging = {memory, cudaFreeHost};
  lane.bytes = static_cast<std::int64_t>(size);
}

}  // namespace

Lane LanePool::take_idle() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return {create_stream(cudaStreamNonBlocking)};
  Lane lane = std::move(idle_.back());
  idle_.pop_back();
  return lane;
}

std::shared_ptr<const Lane> LanePool::borrow(std::int64_t bytes) {
  auto lane = std::make_unique<Lane>(take_idle());
  if (lane->bytes < bytes) provide(*lane, bytes);
  return {lane.release(), [this](Lane* returned) {
            const std::unique_ptr<Lane> owned(returned);
            const std::scoped_lock lock(mutex_);
            if (owned->bytes <= kMaxPinnedBytes && idle_.size() < Lane::kMaxKept)
              idle_.push_back(std::move(*owned));
          }};
}

}  // namespace pixkern::cuda
