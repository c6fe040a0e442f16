#include "cpu/parallel.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>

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

// Workers draw from one counter. That keeps to the limit without an arena of our own, and without
// touching the limits of a program that uses oneTBB too.
void cpu::parallel_for(std::int64_t count, int threads,
                       const std::function<void(std::int64_t)>& body) {
  std::atomic<std::int64_t> next = 0;
  const auto work = [&](std::int64_t /*worker*/) {
    for (std::int64_t index = next++; index < count; index = next++) body(index);
  };
  const std::int64_t workers = std::min<std::int64_t>(count, threads);
  if (workers <= 1) {
    work(0);
  } else {
    tbb::parallel_for(std::int64_t{0}, workers, work, tbb::simple_partitioner());
  }
}

}  // namespace pixkern
