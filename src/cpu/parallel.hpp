#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "core/portable.hpp"

namespace pixkern::cpu {

/// Calls body(0) to body(count - 1), in any order, on at most `threads` threads.
void parallel_for(std::int64_t count, int threads, const std::function<void(std::int64_t)>& body);

/// For tasks that need scratch memory. Each thread is a team of its own, unless the tasks are too
/// few for that or `needs_one_team`. A team runs `work(members, for_each)`, in which
/// `for_each(body)` calls `body` for its share of the indices.
void for_each_in_teams(std::int64_t count, int threads, bool needs_one_team, auto work) {
  const bool are_few = 4 * count < 3 * round_up<std::int64_t>(count, threads);
  const int teams = are_few || needs_one_team ? 1 : threads;
  std::atomic<std::int64_t> next = 0;
  parallel_for(teams, teams, [&](std::int64_t /*team*/) {
    work(threads / teams, [&](auto body) {
      for (std::int64_t index = next++; index < count; index = next++) body(index);
    });
  });
}

}  // namespace pixkern::cpu
