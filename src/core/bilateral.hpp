// One checked bilateral job, as a back end receives it. It is plain data, which kernels take whole.
#pragma once

#include <cmath>

#include <pixkern/bilateral.hpp>

#include "core/border.hpp"
#include "core/raster.hpp"
#include "core/rounding.hpp"

namespace pixkern {

enum class Weighing {
  looked_up,  // From a table.
  spread,     // As `gathered`, in smaller shares, so that a small image fills a GPU.
  paired,     // Each weight is computed once, for both of the pixels that it joins.
  gathered,   // Each pixel computes its own. This takes any job.
};

/// Fastest first.
inline constexpr Weighing kWeighings[] = {Weighing::looked_up, Weighing::spread, Weighing::paired,
                                          Weighing::gathered};

/// A pixel, and the first of the channels there that share a weight. `y` counts the output's rows.
struct Site {
  int picture;
  int x;
  int y;
  int channel;
};

/// output[y,x] is the weighted mean of the input round (x, top + y), under the weights
///
///     2 ^ -(space_rate * (dx^2 + dy^2) + range_rate * distance^2)
///
/// The output overlaps nothing.
struct Bilateral {
  /// Takes checked arguments. The guide's rows are the input's.
  Bilateral(const ConstView& pixels, const View& result, double sigma_space, double sigma_range,
            int window_radius, const BilateralOptions& options);

  /// The channels that share a weight, and the guide's channels that make it.
  PIXKERN_PORTABLE int values() const { return is_channelwise ? 1 : input.channels; }
  PIXKERN_PORTABLE int keys() const { return is_channelwise ? 1 : guide.channels; }
  /// The groups of such channels in a pixel. Group i starts at channel i.
  PIXKERN_PORTABLE int groups() const { return is_channelwise ? input.channels : 1; }

  /// How far the window reaches along its row or column at `offset` from the centre.
  PIXKERN_PORTABLE int reach(int offset) const {
    if (!is_disc) return radius;
    return static_cast<int>(sqrtf(static_cast<float>(radius * radius - offset * offset)));
  }

  /// The exponent of a tap's weight between equal pixels.
  float space_exponent(int dx, int dy) const {
    return std::abs(dy) <= reach(dx) ? space_factor * static_cast<float>(dx * dx + dy * dy)
                                     : -INFINITY;
  }

  int pictures;
  InputRaster input;
  /// The input again, where there is none.
  InputRaster guide;
  OutputRaster output;
  int width;
  /// Of the output.
  int height;
  int top = 0;
  PaddedAxis x_axis;
  PaddedAxis y_axis;
  float fill;
  float missing;
  int radius;
  bool is_disc;
  bool is_l1;
  bool is_channelwise;
  bool has_guide;
  bool may_lack_pixels;
  bool fills_missing;
  /// Whether points need keys beside their values; see bilateral_point.hpp.
  bool is_keyed;
  /// Whether distances matter whose squares are too small for floats.
  bool has_too_fine_range;

  double space_rate;
  double range_rate;
  // The same for floats, which need more care with their range. A tap's exponent is
  // space_factor * (dx^2 + dy^2) + range_factor * (scale * distance)^2.
  float space_factor;
  float range_factor = -1;
  float scale;
  float inverse_scale;

  LastStep<float> last_step = {{Rounding::nearest, false}, 1};
};

}  // namespace pixkern
