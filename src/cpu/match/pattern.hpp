// A job's template, as the algorithms read it.
#pragma once

#include <cmath>
#include <cstdint>

#include "cpu/match/kernels.hpp"
#include "cpu/stage_runner.hpp"

namespace pixkern::cpu {

/// The summary's stage, with its tests taken out of the loop for a grey template that has no mask.
/// The branches look alike, but the compiler makes a plain loop of each.
struct SummaryStage {
  using Total = summary::Stage::Total;

  Total operator()(const Run& run) const {
    const summary::Stage stage = general;
    if (stage.pixels.is_masked() || stage.pixels.pattern.channels != 1) return stage(run);
    return with_pixel(stage.pixels.pattern.type, [&](auto /*pixel*/) { return stage(run); });
  }
  void finish(int picture, const Total& total) const { general.finish(picture, total); }

  summary::Stage general;
};

struct SummaryRunner {
  static void total(const Shape& shape, const summary::Stage& stage) {
    StageRunner().total(shape, SummaryStage{stage});
  }
};

struct Pattern : Scoring {
  explicit Pattern(const Matching& job)
      : Scoring{job.score, Wholeness::of(job), {}},
        width(job.width()),
        height(job.height()),
        channels(job.channels()),
        taps(1, job.pattern.shape.samples(), Contents::unset) {
    summarise(SummaryRunner(), TemplatePixels::of(job.pattern, job.mask), taps[0], &summary);
  }

  /// Taps that the mask drops are NaN.
  const double* row(int channel, int y) const {
    return taps[0] + (std::int64_t{channel} * height + y) * width;
  }
  bool keeps(int x, int y) const { return !std::isnan(row(0, y)[x]); }

  double area() const { return 1.0 * width * height; }
  /// Whether its mask drops anything.
  bool has_holes() const { return summary.count < area(); }

  int width;
  int height;
  int channels;
  Rows<double> taps;
};

}  // namespace pixkern::cpu
