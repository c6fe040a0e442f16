#include "cpu/parallel.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include <pixkern/device.hpp>

#include "core/fail.hpp"

namespace pixkern {
namespace {

std::atomic<int> requested_threads = 0;

// A forked child has none of oneTBB's threads, but has the locks that they held.
bool is_forked_child = false;
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });

}  // namespace

void set_thread_limit(int threads) {
  if (threads < 0) fail("set_thread_limit: {} is negative; use 0 for all cores", threads);
  requested_threads = threads;
}

int thread_limit() {
  if (is_forked_child) return 1;
  const int cores = tbb::this_task_arena::max_concurrency();
  const int requested = requested_threads;
  return requested == 0 ? cores : std::min(requested, cores);
}

// A task for each worker keeps to the limit without an arena of our own, and without touching the
// limits of a program that uses oneTBB too.
//
// Each works through a range of its own before it helps with the others. Neighbouring indices share
// input, and the pages of a new result, which every thread that meets one first would clear.
void cpu::parallel_for(std::int64_t count, int threads,
                       const std::function<void(std::int64_t)>& body) {
  const std::int64_t workers = std::min<std::int64_t>(count, threads);
  if (workers <= 1) {
    for (std::int64_t index = 0; index < count; ++index) body(index);
    return;
  }
  std::vector<std::atomic<std::int64_t>> taken(workers);
  const auto work = [&](std::int64_t worker) {
    for (std::int64_t turn = worker; turn < worker + workers; ++turn) {
      const std::int64_t range = turn % workers;
      const std::int64_t first = range * count / workers;
      const std::int64_t end = (range + 1) * count / workers;
      for (auto index = first + taken[range]++; index < end; index = first + taken[range]++)
        body(index);
    }
  };
  tbb::parallel_for(std::int64_t{0}, workers, work, tbb::simple_partitioner());
}

}  // namespace pixkern
