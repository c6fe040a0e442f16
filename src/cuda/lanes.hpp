#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "core/backend.hpp"

namespace pixkern::cuda {

/// Keeps the lanes of one GPU between calls, since pinning memory takes milliseconds.
class LanePool {
 public:
  explicit LanePool(int index) : index_(index) {}

  /// A very large one has ordinary memory, and is not kept.
  std::shared_ptr<const Lane> borrow(std::int64_t bytes);

 private:
  std::unique_ptr<Lane> take_idle();
  void keep(std::unique_ptr<Lane> lane);

  int index_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Lane>> idle_;
};

}  // namespace pixkern::cuda
