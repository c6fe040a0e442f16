// The bilateral filter: a blur that keeps edges.
#pragma once

#include <limits>
#include <optional>

#include <pixkern/border.hpp>
#include <pixkern/device.hpp>
#include <pixkern/image.hpp>
#include <pixkern/plan.hpp>

namespace pixkern {

enum class Window {
  square,  ///< As in NPP.
  disc,    ///< dx^2 + dy^2 <= radius^2, as in OpenCV.
};

/// How far apart two colours are.
enum class Distance {
  l2,           ///< The root of the channels' squared differences.
  l1,           ///< The sum of their absolute differences, as in OpenCV.
  channelwise,  ///< Each channel is filtered alone, as in NPP.
};

struct BilateralOptions {
  static constexpr int kMaxRadius = 255;

  /// By default max(1, round(2 sigma_space)).
  std::optional<int> radius = std::nullopt;
  Window window = Window::square;
  Distance distance = Distance::l2;
  /// The image that distances are taken on, in place of the input. It has the input's size and
  /// device, and any pixel type. Under `channelwise` it has one channel, or as many as the input.
  std::optional<ConstView> guide = std::nullopt;
  /// A pixel is missing if all its channels have this value, or if any, or any of the guide's, is
  /// NaN or infinite. It then has no weight, and stays as it is.
  double missing = std::numeric_limits<double>::quiet_NaN();
  /// Gives missing pixels the weighted mean of the others in their window, if there are any.
  bool fill_missing = false;
  /// For planar colour: so many successive grey images of the batch are one picture's channels.
  int planes = 1;
  int guide_planes = 1;
  // The rest are as in FilterOptions. The border and its fill apply to the guide too.
  Border border = Border::mirror;
  double fill = 0;
  Stream stream = {};
  std::optional<Device> device = std::nullopt;
};

/// out[p] = sum w * in[q] / sum w over the window round p, where
///
///     w = exp(-|p - q|^2 / (2 sigma_space^2)) * exp(-distance(p, q)^2 / (2 sigma_range^2))
///
/// The result has the input's type and shape. The output may overlap the input or the guide.
Image bilateral(ConstView input, double sigma_space, double sigma_range,
                const BilateralOptions& options = {});
void bilateral(ConstView input, View output, double sigma_space, double sigma_range,
               const BilateralOptions& options = {});
/// The plan borrows the guide, whose pixels only `run` reads.
Plan plan_bilateral(const Format& input, double sigma_space, double sigma_range,
                    const BilateralOptions& options = {});

}  // namespace pixkern
