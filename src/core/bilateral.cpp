#include "core/bilateral.hpp"

#include <algorithm>
#include <numbers>

namespace pixkern {
namespace {

/// Past these bounds, no weight between floats changes any more.
double rate_of(double sigma) {
  const double bounded = std::clamp(sigma, 0x1p-200, 0x1p200);
  return std::numbers::log2e / (2 * bounded * bounded);
}

/// Further taps weigh less than 2^-40 of the centre, and all together less than 1e-7 of it.
int useful_radius(int radius, double space_rate) {
  return static_cast<int>(std::min<double>(radius, std::ceil(std::sqrt(40 / space_rate))));
}

}  // namespace

Bilateral::Bilateral(const ConstView& pixels, const View& result, double sigma_space,
                     double sigma_range, int window_radius, const BilateralOptions& options)
    : pictures(static_cast<int>(pixels.shape.batch / options.planes)),
      input(InputRaster::of(pixels, pictures)),
      guide(InputRaster::of(options.guide.value_or(pixels), pictures)),
      output(OutputRaster::of(result, pictures)),
      width(static_cast<int>(result.shape.width)),
      height(static_cast<int>(result.shape.height)),
      x_axis(width, options.border),
      y_axis(static_cast<int>(pixels.shape.height), options.border),
      fill(static_cast<float>(options.fill)),
      missing(static_cast<float>(options.missing)),
      radius(window_radius),
      is_disc(options.window == Window::disc),
      is_l1(options.distance == Distance::l1),
      is_channelwise(options.distance == Distance::channelwise),
      has_guide(options.guide.has_value()),
      may_lack_pixels(pixels.type == PixelType::float32 || !std::isnan(missing)),
      fills_missing(options.fill_missing),
      // Such a sigma would scale small floats away.
      is_keyed(has_guide || fills_missing ||
               (pixels.type == PixelType::float32 && sigma_range > 0x1p20)),
      has_too_fine_range(is_keyed && guide.type == PixelType::float32 && sigma_range < 0x1p-45),
      space_rate(rate_of(sigma_space)),
      range_rate(rate_of(sigma_range)),
      space_factor(static_cast<float>(-std::clamp(space_rate, 0x1p-60, 0x1p60))) {
  // A missing pixel has no weight of its own to drown the far taps.
  if (!fills_missing) radius = useful_radius(radius, space_rate);
  const double root = std::sqrt(range_rate);
  if (is_keyed) {
    // A power of two, which rounds no key, and overflows none.
    const double power = std::clamp(std::exp2(std::floor(std::log2(root))), 0x1p-100, 1.0);
    scale = static_cast<float>(power);
    range_factor = static_cast<float>(-std::clamp(range_rate / power / power, 0x1p-100, 0x1p100));
  } else {
    // At 16, unequal integers already weigh nothing.
    const double largest = pixels.type == PixelType::float32 ? 0x1p100 : 16;
    scale = static_cast<float>(std::clamp(root, 0x1p-60, largest));
    range_factor = -scale * scale;
  }
  inverse_scale = 1 / scale;
}

}  // namespace pixkern
