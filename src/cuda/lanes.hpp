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
  /// The GPU must be current.
  std::shared_ptr<const Lane> borrow(std::int64_t bytes);

 private:
  Lane take_idle();

  std::mutex mutex_;
  std::vector<Lane> idle_;
};

}  // namespace pixkern::cuda
