#include <pixkern/alpha.hpp>

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include <pixkern/convert.hpp>

#include "core/fail.hpp"
#include "core/rounding.hpp"
#include "core/view.hpp"
#include "ops/checks.hpp"

namespace pixkern {
namespace {

void check_alpha(std::string_view operation, const ConstView& image, double unit = 1) {
  check_on_host(operation, "image", image);
  if (image.shape.channels % 2 != 0)
    fail("{}: the image has no alpha channel; use 2 or 4 channels", operation);
  if (!std::isfinite(unit) || unit <= 0)
    fail("{}: the unit is {}; use a positive number", operation, unit);
}

/// Calls `use` with the same pixel of each view.
template <class From, class To>
void for_each_pixel(const ConstView& input, const View& output, auto use) {
  const Shape& shape = input.shape;
  for (std::int64_t row = 0; row < shape.batch * shape.height; ++row) {
    const From* from = input.row<From>(row % shape.height, row / shape.height);
    To* to = output.row<To>(row % shape.height, row / shape.height);
    for (std::int64_t x = 0; x < shape.width; ++x)
      use(from + x * shape.channels, to + x * output.shape.channels);
  }
}

/// Each colour is multiplied by `factor(alpha)`, and then it and alpha go through `convert`.
template <class From>
void scale_colours(const ConstView& input, const View& output, auto factor, auto convert) {
  using To = decltype(convert(0.0));
  const int colours = input.shape.channels - 1;
  for_each_pixel<From, To>(input, output, [&](const From* from, To* to) {
    const double alpha = from[colours];
    const double scale = factor(alpha);
    for (int i = 0; i < colours; ++i) to[i] = convert(scale * from[i]);
    to[colours] = convert(alpha);
  });
}

Shape without_alpha(Shape shape) {
  --shape.channels;
  return shape;
}

/// Each pixel's alpha, or 0 where `mask` is.
std::vector<float> alphas_under(const ConstView& image, const std::optional<ConstView>& mask) {
  const Image packed = convert_pixels(image, 2, PixelType::float32);
  std::vector<float> alphas(packed.shape().samples() / 2);
  for (std::size_t i = 0; i < alphas.size(); ++i)
    alphas[i] = packed.view().row<float>(0)[2 * i + 1];
  if (!mask) return alphas;
  const Image kept = convert_pixels(*mask, 1, PixelType::float32);
  for (std::size_t i = 0; i < alphas.size(); ++i) {
    if (kept.view().row<float>(0)[i] == 0) alphas[i] = 0;
  }
  return alphas;
}

/// The least alpha that counts as opaque.
float opaque_level(std::vector<float> alphas) {
  std::erase_if(alphas, [](float alpha) { return !(alpha > 0); });
  if (alphas.empty()) return INFINITY;
  // A few stray pixels must not set the standard, or they would be all that is kept.
  constexpr std::ptrdiff_t kStrays = 15;
  const auto standard = alphas.begin() + std::min(kStrays, std::ssize(alphas) / 4);
  std::ranges::nth_element(alphas, standard, std::greater());
  return 0.95F * *standard;
}

}  // namespace

bool has_uniform_alpha(ConstView image, double value) {
  check_alpha("has_uniform_alpha", image);
  const Shape& shape = image.shape;
  return with_pixel(image.type, [&]<class Pixel>(Pixel) {
    for (std::int64_t row = 0; row < shape.batch * shape.height; ++row) {
      const auto* samples = image.row<Pixel>(row % shape.height, row / shape.height);
      for (std::int64_t x = shape.channels - 1; x < shape.row_samples(); x += shape.channels) {
        if (samples[x] != value) return false;
      }
    }
    return true;
  });
}

Image premultiply(ConstView image, double unit) {
  check_alpha("premultiply", image, unit);
  Image result(PixelType::float32, image.shape);
  with_pixel(image.type, [&]<class Pixel>(Pixel) {
    scale_colours<Pixel>(
        image, result, [unit](double alpha) { return alpha / unit; },
        [](double value) { return static_cast<float>(value); });
  });
  return result;
}

Image unpremultiply(ConstView image, double unit, PixelType dtype, Rounding rounding) {
  check_alpha("unpremultiply", image, unit);
  if (image.type != PixelType::float32) {
    fail<Error::Kind::pixel_type>("unpremultiply: the image has {} pixels; use float32",
                                  name_of(image.type));
  }
  check_real("unpremultiply", "dtype", dtype);
  Image result(dtype, image.shape);
  const LastStep<float> step = {{rounding, true}, 1};
  with_pixel(dtype, [&]<class Pixel>(Pixel) {
    scale_colours<float>(
        image, result, [unit](double alpha) { return alpha > 0 ? unit / alpha : 0; },
        [step](double value) { return step.pixel<Pixel>(static_cast<float>(value)); });
  });
  return result;
}

Image visible_colours(ConstView image) {
  check_alpha("visible_colours", image);
  Image result(PixelType::float32, without_alpha(image.shape));
  const int colours = result.shape().channels;
  with_pixel(image.type, [&]<class Pixel>(Pixel) {
    for_each_pixel<Pixel, float>(image, result, [colours](const Pixel* from, float* to) {
      for (int i = 0; i < colours; ++i)
        to[i] = from[colours] == 0 ? NAN : static_cast<float>(from[i]);
    });
  });
  return result;
}

void replace_colours(ConstView colours, View image) {
  check_alpha("replace_colours", image);
  check_view("replace_colours", "colours", colours);
  if (colours.type != PixelType::float32 || colours.shape != without_alpha(image.shape) ||
      colours.device != image.device) {
    fail("replace_colours: the colours are {} {}; use {} float32, on the host",
         describe(colours.shape), name_of(colours.type), describe(without_alpha(image.shape)));
  }
  const auto snapshot = detach(colours, image, {});
  const LastStep<float> step = {{Rounding::nearest, false}, 1};
  with_pixel(image.type, [&]<class Pixel>(Pixel) {
    for_each_pixel<float, Pixel>(colours, image, [&](const float* from, Pixel* to) {
      for (int i = 0; i < colours.shape.channels; ++i) {
        if (to[colours.shape.channels] != 0 && !std::isnan(from[i]))
          to[i] = step.pixel<Pixel>(from[i]);
      }
    });
  });
}

Image opaque_pixels(ConstView image, std::optional<ConstView> mask) {
  check_alpha("opaque_pixels", image);
  const Shape shape = {image.shape.width, image.shape.height, 1, image.shape.batch};
  if (mask) check_on_host("opaque_pixels", "mask", *mask);
  if (mask && mask->shape != shape)
    fail("opaque_pixels: the mask is {}; use {}", describe(mask->shape), describe(shape));
  const std::vector<float> alphas = alphas_under(image, mask);
  const float level = opaque_level(alphas);
  Image result(PixelType::uint8, shape);
  std::ranges::transform(alphas, result.view().row(0),
                         [level](float alpha) { return alpha >= level ? 255 : 0; });
  return result;
}

bool has_one_colour(ConstView image, double unit) {
  check_alpha("has_one_colour", image, unit);
  const std::vector<float> alphas = alphas_under(image, std::nullopt);
  const float level = opaque_level(alphas);
  const int channels = image.shape.channels;
  const Image packed = convert_pixels(image, channels, PixelType::float32);
  const float* pixel = packed.view().row<float>(0);
  const float* clearest = pixel + channels * (std::ranges::max_element(alphas) - alphas.begin());
  const double step = unit / 255;
  for (const float alpha : alphas) {
    // A drawing program keeps colour * alpha in 8 bits, so the colour's error grows as alpha falls.
    const double noise = alpha >= unit ? 4 * std::min(step, 1.0) : 2 * step * (1 + unit / alpha);
    // Resampling without weights mixes hidden colours in, by as much as alpha falls short.
    const double slack = noise + clearest[channels - 1] - alpha;
    const auto is_near = [slack](float a, float b) { return std::abs(a - b) <= slack; };
    if (alpha >= level && !std::equal(pixel, pixel + channels - 1, clearest, is_near)) return false;
    pixel += channels;
  }
  return true;
}

}  // namespace pixkern
