// What the scores need to know of a template, found on the device that will use it.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/matching.hpp"
#include "core/stage.hpp"

namespace pixkern {

/// Over the pixels that the mask keeps.
struct TemplateSummary {
  PIXKERN_PORTABLE double mean(int channel) const { return pivots[channel] + residuals[channel]; }

  /// A tap less its channel's mean. Those that the mask drops, which are NaN, become 0.
  PIXKERN_PORTABLE double centred(double tap, int channel) const {
    return std::isnan(tap) ? 0 : tap - pivots[channel] - residuals[channel];
  }

  double count;
  /// Or 0, if that is.
  double inverse_count;
  /// A mean has two parts. One double would lose too much of a faint pattern on a bright ground.
  double pivots[kMaxChannels];
  double residuals[kMaxChannels];
  /// sum T'^2 and sum T^2. They are NaN unless the template is finite.
  double spread;
  double squares;
  /// The first pixel that counts.
  int first_x;
  int first_y;
};

/// A template and its mask, on one device.
struct TemplatePixels {
  static TemplatePixels of(const ConstView& pattern, const std::optional<ConstView>& mask) {
    return {InputRaster::of(pattern, 1), mask ? InputRaster::of(*mask, 1) : InputRaster{},
            static_cast<int>(pattern.shape.width), static_cast<int>(pattern.shape.height)};
  }

  PIXKERN_PORTABLE bool is_masked() const { return mask.data != nullptr; }
  PIXKERN_PORTABLE bool keeps(int x, int y) const {
    return !is_masked() || mask.value(0, y, x, 0) != 0;
  }

  InputRaster pattern;
  InputRaster mask;
  int width;
  int height;
};

namespace summary {

struct Sums {
  PIXKERN_PORTABLE void add(const Sums& other) {
    for (int channel = 0; channel < kMaxChannels; ++channel) sums[channel] += other.sums[channel];
    squares += other.squares;
    count += other.count;
    first = first < other.first ? first : other.first;
  }

  double sums[kMaxChannels] = {};
  double squares = 0;
  double count = 0;
  /// In row order.
  std::int64_t first = kHighest<std::int64_t>;
};

/// The first pass finds the pivots, and the second sums the distances from them.
struct Stage {
  using Total = Sums;

  PIXKERN_PORTABLE Sums operator()(const Run& run) const {
    Sums total;
    for (int x = run.first; x < run.end; x += run.step) {
      const bool is_kept = pixels.keeps(x, run.y);
      if (is_kept && total.count++ == 0) total.first = std::int64_t{run.y} * pixels.width + x;
      PIXKERN_UNROLL
      for (int channel = 0; channel < kMaxChannels; ++channel) {
        if (channel >= pixels.pattern.channels) continue;
        const double tap = is_kept ? pixels.pattern.value<double>(0, run.y, x, channel) : NAN;
        if (!has_pivots) taps.row(channel, run.y)[x] = tap;
        if (!is_kept) continue;
        const double distance = has_pivots ? tap - result->pivots[channel] : tap;
        total.sums[channel] += distance;
        total.squares += distance * distance;
      }
    }
    return total;
  }

  PIXKERN_PORTABLE void finish(int /*picture*/, const Sums& total) const {
    const double divisor = total.count > 0 ? total.count : 1;
    double* means = has_pivots ? result->residuals : result->pivots;
    for (int channel = 0; channel < kMaxChannels; ++channel)
      means[channel] = total.sums[channel] / divisor;
    if (!has_pivots) return;
    double spread = total.squares;
    double offset = 0;
    for (int channel = 0; channel < kMaxChannels; ++channel) {
      spread -= total.sums[channel] * means[channel];
      offset += total.count * result->mean(channel) * result->mean(channel);
    }
    const std::int64_t first = total.count > 0 ? total.first : 0;
    result->count = total.count;
    result->inverse_count = total.count > 0 ? 1 / divisor : 0;
    result->spread = spread;
    result->squares = spread + offset;
    result->first_x = static_cast<int>(first % pixels.width);
    result->first_y = static_cast<int>(first / pixels.width);
  }

  TemplatePixels pixels;
  Planes<double> taps;
  TemplateSummary* result;
  bool has_pivots;
};

}  // namespace summary

/// Also fills `taps`: a plane for each channel, with NaN where the mask is 0.
template <class Runner>
void summarise(const Runner& runner, const TemplatePixels& pixels, double* taps,
               TemplateSummary* result) {
  for (const bool has_pivots : {false, true}) {
    runner.total({pixels.width, pixels.height},
                 summary::Stage{pixels, {taps, pixels.width, pixels.height}, result, has_pivots});
  }
}

}  // namespace pixkern
