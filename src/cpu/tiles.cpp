#include "cpu/tiles.hpp"

#include <sys/mman.h>

#include "cpu/parallel.hpp"
#include "cpu/row_kernels.hpp"

namespace pixkern::cpu {
namespace {

constexpr int kMinTileRows = 8;
constexpr int kMaxTileRows = 256;
constexpr int kTilesPerThread = 8;

}  // namespace

void prefer_huge_pages(std::uint8_t* memory, std::int64_t bytes) {
  constexpr std::int64_t kHugePage = 2 << 20;
  if (bytes < 2 * kHugePage) return;
  const auto skipped =
      static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(memory) % kHugePage);
  madvise(memory + skipped, (bytes - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

int threads_for(double steps) {
  // Some tens of microseconds: less is not worth waking a thread.
  constexpr double kMinStepsPerThread = 5e5;
  return static_cast<int>(std::clamp<double>(steps / kMinStepsPerThread, 1, thread_limit()));
}

void for_each_tile(const Shape& shape, int kernel_height, int widest, double steps_per_sample,
                   const std::function<void(const Tile&)>& run) {
  const auto samples = static_cast<int>(shape.row_samples());
  const auto height = static_cast<int>(shape.height);
  const int threads = threads_for(static_cast<double>(shape.samples()) * steps_per_sample);

  const int strips = divide_up(samples, widest);
  const int tile_samples = round_up(divide_up(samples, strips), row_kernels().block);
  const int across = divide_up(samples, tile_samples);
  const std::int64_t rows_per_thread = shape.batch * across * height / threads;
  const std::int64_t balanced =
      threads == 1
          ? height
          : std::clamp<std::int64_t>(rows_per_thread / kTilesPerThread, kMinTileRows, kMaxTileRows);
  const std::int64_t tall = std::min(rows_per_thread, std::int64_t{4} * kernel_height);
  const auto tile_rows = static_cast<int>(round_up<std::int64_t>(std::max(balanced, tall), 2));
  const int down = divide_up(height, tile_rows);

  parallel_for(shape.batch * down * across, threads, [&](std::int64_t index) {
    const int x = static_cast<int>(index % across) * tile_samples;
    const int y = static_cast<int>(index / across % down) * tile_rows;
    run({index / across / down, x, y, std::min(tile_samples, samples - x),
         std::min(tile_rows, height - y)});
  });
}

}  // namespace pixkern::cpu
