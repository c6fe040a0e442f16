// A job's template, as the algorithms read it.
#pragma once

#include <cmath>
#include <vector>

#include "cpu/match/kernels.hpp"
#include "cpu/stage_runner.hpp"

namespace pixkern::cpu {

struct Pattern : Scoring {
  explicit Pattern(const Matching& job)
      : Scoring{job.score, Wholeness::of(job), {}},
        width(job.width()),
        height(job.height()),
        channels(job.channels()),
        taps(job.pattern.shape.samples()) {
    summarise(StageRunner(), TemplatePixels::of(job.pattern, job.mask), taps.data(), &summary);
  }

  /// Taps that the mask drops are NaN.
  const double* row(int channel, int y) const {
    return &taps[(std::int64_t{channel} * height + y) * width];
  }
  bool keeps(int x, int y) const { return !std::isnan(row(0, y)[x]); }

  double area() const { return 1.0 * width * height; }
  /// Whether its mask drops anything.
  bool has_holes() const { return summary.count < area(); }

  int width;
  int height;
  int channels;
  std::vector<double> taps;
};

}  // namespace pixkern::cpu
