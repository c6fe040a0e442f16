// Runs stages in bands of rows that do not depend on the thread count.
#pragma once

#include <algorithm>
#include <vector>

#include "core/stage.hpp"
#include "cpu/parallel.hpp"
#include "cpu/tiles.hpp"

namespace pixkern::cpu {

class StageRunner {
 public:
  static constexpr std::int64_t kPixelsAtOnce = 1 << 19;

  template <class Stage>
  void for_each(const Shape& shape, const Stage& stage) const {
    for_each_run(shape, [&](std::int64_t /*band*/, const Run& run) { run_stage(stage, run); });
  }

  template <class Stage>
  void total(const Shape& shape, const Stage& stage) const {
    const std::int64_t bands = bands_in(shape);
    std::vector<typename Stage::Total> parts(shape.batch * bands);
    for_each_run(
        shape, [&](std::int64_t band, const Run& run) { parts[band].add(run_stage(stage, run)); });
    for (int picture = 0; picture < shape.batch; ++picture) {
      typename Stage::Total sum;
      for (std::int64_t band = 0; band < bands; ++band) sum.add(parts[picture * bands + band]);
      stage.finish(picture, sum);
    }
  }

 private:
  static constexpr int kBandRows = 16;
  static constexpr int kRunLength = 256;

  static std::int64_t bands_in(const Shape& shape) {
    return divide_up<std::int64_t>(shape.height, kBandRows);
  }

  /// Calls `use(band, run)`, where bands are numbered through the batch.
  static void for_each_run(const Shape& shape, auto use) {
    constexpr double kStepsPerSample = 20;
    const std::int64_t bands = bands_in(shape);
    const auto width = static_cast<int>(shape.width);
    const int threads = threads_for(kStepsPerSample * static_cast<double>(shape.samples()));
    parallel_for(shape.batch * bands, threads, [&](std::int64_t band) {
      const auto picture = static_cast<int>(band / bands);
      const int top = static_cast<int>(band % bands) * kBandRows;
      for (int y = top; y < std::min<std::int64_t>(top + kBandRows, shape.height); ++y) {
        for (int x = 0; x < width; x += kRunLength)
          use(band, Run{picture, y, x, std::min(x + kRunLength, width), 1});
      }
    });
  }

  /// Flattened, so that a stage's running values stay in registers.
  template <class Stage>
  [[gnu::flatten]] static auto run_stage(const Stage& stage, Run run) {
    return stage(run);
  }
};

}  // namespace pixkern::cpu
