#pragma once

#include <cstdint>
#include <functional>

namespace pixkern::cpu {

/// Calls body(0) to body(count - 1), in any order, on at most `threads` threads.
void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& body);

}  // namespace pixkern::cpu
