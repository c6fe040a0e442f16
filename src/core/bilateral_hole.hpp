// Fills a missing pixel whose neighbours all weigh too little for floats to compare them: they are
// many sigmas away, in space or on the guide. Weights are then taken relative to the greatest, in
// doubles. This is slow and rare.
#pragma once

#include "core/bilateral_point.hpp"

namespace pixkern {

/// Above this sum of weights, the rounding of float exponents does not show.
inline constexpr float kLeastTrustedWeight = 0x1p-24F;

class HoleFiller {
 public:
  PIXKERN_PORTABLE HoleFiller(const Bilateral& job, const Site& hole)
      : job_(job), hole_(hole), keys_(read(job.guide, job.keys(), 0, 0)) {}

  /// Writes nothing if the whole window is missing.
  PIXKERN_PORTABLE_RARE void run() const {
    Gap best = {-1, 0};
    double sums[4] = {};
    double total = 0;
    for (int dy = -job_.radius; dy <= job_.radius; ++dy) {
      const int reach = job_.reach(dy);
      for (int dx = -reach; dx <= reach; ++dx) {
        const Channels<4> values = read(job_.input, job_.values(), dx, dy);
        if (!is_present(values, job_.missing)) continue;
        const Channels<4> keys = read(job_.guide, job_.keys(), dx, dy);
        if (!is_present(keys)) continue;
        const Gap gap = {dx * dx + dy * dy, squared_distance(keys)};
        // Each term is subtracted apart, lest a huge one swallow the other.
        const double lead = best.space < 0 ? INFINITY
                                           : job_.space_rate * (best.space - gap.space) +
                                                 job_.range_rate * (best.range - gap.range);
        const double ratio = exp2f(static_cast<float>(-fabs(lead)));
        const double kept = lead > 0 ? ratio : 1;
        const double weight = lead > 0 ? 1 : ratio;
        if (lead > 0) best = gap;
        for (int i = 0; i < 4; ++i) sums[i] = kept * sums[i] + weight * values[i];
        total = kept * total + weight;
      }
    }
    for (int i = 0; i < 4; ++i) {
      if (i < job_.values() && total > 0) write(i, static_cast<float>(sums[i] / total));
    }
  }

 private:
  /// Squared distances from the hole.
  struct Gap {
    int space;
    double range;
  };

  PIXKERN_PORTABLE Channels<4> read(const InputRaster& raster, int count, int dx, int dy) const {
    const int x = job_.x_axis.fold(hole_.x + dx);
    const int y = job_.y_axis.fold(job_.top + hole_.y + dy);
    Channels<4> samples = {job_.fill, job_.fill, job_.fill, job_.fill};
    if (x == kFilled || y == kFilled) return samples;
    for (int i = 0; i < 4; ++i)
      samples[i] = i < count ? raster.value(hole_.picture, y, x, hole_.channel + i) : samples[0];
    return samples;
  }

  PIXKERN_PORTABLE double squared_distance(const Channels<4>& keys) const {
    if (!job_.has_guide || !is_present(keys_)) return 0;
    double sum = 0;
    for (int i = 0; i < 4; ++i) {
      const double difference = i < job_.keys() ? fabs(double{keys[i]} - keys_[i]) : 0;
      sum += job_.is_l1 ? difference : difference * difference;
    }
    return job_.is_l1 ? sum * sum : sum;
  }

  PIXKERN_PORTABLE void write(int channel, float value) const {
    void* sample = job_.output.at(hole_.picture, hole_.y, hole_.x, hole_.channel + channel);
    with_pixel(job_.output.type, [&](auto pixel) {
      using Pixel = decltype(pixel);
      *static_cast<Pixel*>(sample) = job_.last_step.pixel<Pixel>(value);
    });
  }

  const Bilateral& job_;
  Site hole_;
  Channels<4> keys_;
};

}  // namespace pixkern
