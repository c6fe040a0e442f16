#include <pixkern/convert.hpp>

#include <cmath>
#include <vector>

#include "core/fail.hpp"
#include "core/rounding.hpp"
#include "core/view.hpp"
#include "ops/checks.hpp"

namespace pixkern {
namespace {

/// In libjpeg's fixed point. The weights add up to exactly 1, so a grey keeps its level.
double luma(double red, double green, double blue) {
  return (19595 * red + 38470 * green + 7471 * blue) / 65536;
}

template <class Pixel>
void mix_row(const Pixel* from, int from_channels, int channels, std::vector<double>& row) {
  const int colours = channels < 3 ? 1 : 3;
  for (std::size_t i = 0; i < row.size(); i += channels, from += from_channels) {
    for (int colour = 0; colour < colours; ++colour) {
      row[i + colour] = from_channels < 3 ? from[0]
                        : colours == 3    ? from[colour]
                                          : luma(from[0], from[1], from[2]);
    }
    if (channels > colours) row[i + colours] = from[from_channels - 1];
  }
}

template <class Pixel>
void store_row(const std::vector<double>& row, double gain, Pixel* to) {
  const LastStep<double> step = {{Rounding::nearest, false}, 1};
  for (const double sample : row) *to++ = step.pixel<Pixel>(gain * sample);
}

}  // namespace

Image convert_pixels(ConstView image, int channels, PixelType dtype, double gain) {
  check_on_host("convert_pixels", "image", image);
  check_real("convert_pixels", "dtype", dtype);
  Shape shape = image.shape;
  shape.channels = channels;
  check_shape("convert_pixels", "result", shape);
  if (channels % 2 == 0 && image.shape.channels % 2 != 0)
    fail("convert_pixels: the image has no alpha channel to keep; ask for 1 or 3 channels");
  if (!std::isfinite(gain)) fail("convert_pixels: the gain is {}; use a finite number", gain);
  Image result(dtype, shape);
  std::vector<double> row(shape.row_samples());
  for (std::int64_t index = 0; index < shape.batch * shape.height; ++index) {
    const std::int64_t y = index % shape.height;
    const std::int64_t picture = index / shape.height;
    with_pixel(image.type, [&]<class Pixel>(Pixel) {
      mix_row(image.row<Pixel>(y, picture), image.shape.channels, channels, row);
    });
    with_pixel(dtype, [&]<class Pixel>(Pixel) {
      store_row(row, gain, result.view().row<Pixel>(y, picture));
    });
  }
  return result;
}

bool is_grey(ConstView image) {
  check_on_host("is_grey", "image", image);
  const Shape& shape = image.shape;
  if (shape.channels < 3) return true;
  return with_pixel(image.type, [&]<class Pixel>(Pixel) {
    for (std::int64_t row = 0; row < shape.batch * shape.height; ++row) {
      const auto* pixel = image.row<Pixel>(row % shape.height, row / shape.height);
      for (std::int64_t x = 0; x < shape.width; ++x, pixel += shape.channels) {
        const bool is_hidden = shape.channels == 4 && pixel[3] == 0;
        if (!is_hidden && (pixel[0] != pixel[1] || pixel[1] != pixel[2])) return false;
      }
    }
    return true;
  });
}

}  // namespace pixkern
