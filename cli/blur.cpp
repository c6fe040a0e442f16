#include <algorithm>

#include "commands.hpp"

namespace pixkern::cli {
namespace {

Operation box(BoxSize size) {
  constexpr double kProductsAtAnySize = 60;
  return {kProductsAtAnySize, [=](const Image& input, const FilterOptions& options) {
            return box_blur(input, size, options);
          }};
}

Operation gaussian(const BlurRequest& request, double sigma) {
  const double sigma_y = request.sigma_y.value_or(sigma);
  const double taps = request.radius ? 4.0 * *request.radius : 6 * (sigma + sigma_y);
  return {1.5 * taps,
          [=, radius = request.radius](const Image& input, const FilterOptions& options) {
            GaussianOptions gaussian = GaussianOptions::with(options);
            gaussian.sigma_y = sigma_y;
            gaussian.radius = radius;
            return gaussian_blur(input, sigma, gaussian);
          }};
}

}  // namespace

void run_blur(const BlurRequest& request) {
  if (request.sigma) {
    process(request, gaussian(request, *request.sigma));
  } else if (request.size) {
    process(request, box(*request.size));
  } else {
    throw UsageError("blur needs --sigma for a Gaussian, or --size for a box");
  }
}

}  // namespace pixkern::cli
