#include <cmath>

#include "commands.hpp"

namespace pixkern::cli {
namespace {

std::optional<Image> read_guide(const BilateralRequest& request) {
  if (!request.guide) return std::nullopt;
  check_kept(request, "guide", *request.guide);
  Image guide = read(*request.guide);
  if (has_alpha(guide)) return visible_colours(guide);
  return guide;
}

/// Transparent pixels count as missing, so their hidden colours do not spread.
Image smooth(const Image& picture, const BilateralRequest& request,
             const BilateralOptions& options) {
  if (!std::isnan(options.missing)) check_level(picture, "missing value", options.missing);
  const auto apply = [&](const Image& colours) {
    return bilateral(colours, request.sigma_space, request.sigma_range, options);
  };
  if (!has_alpha(picture)) return apply(picture);
  Image result = picture.to(Device::cpu());
  replace_colours(apply(visible_colours(picture)), result);
  return result;
}

}  // namespace

void run_bilateral(const BilateralRequest& request) {
  if (request.bilateral.fill_missing && std::isnan(request.bilateral.missing) && !request.guide)
    throw UsageError("--fill-missing has nothing to fill without --missing");
  // A plan for one pixel has the numbers checked before any file is read.
  const Footprint window = as_usage([&] {
    return plan_bilateral({PixelType::float32, {1, 1}}, request.sigma_space, request.sigma_range,
                          request.bilateral)
        .footprint;
  });
  const std::optional<Image> guide = read_guide(request);
  const auto apply = [&](const Image& picture, const FilterOptions& shared) {
    BilateralOptions options = request.bilateral;
    if (guide) options.guide = *guide;
    options.border = shared.border;
    options.fill = shared.fill;
    options.device = shared.device;
    return smooth(picture, request, options);
  };
  constexpr double kProductsPerTap = 5;
  process(request, {.products = kProductsPerTap * window.width * window.height,
                    .apply = apply,
                    .keeps_alpha = true});
}

}  // namespace pixkern::cli
