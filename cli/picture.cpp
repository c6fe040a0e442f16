#include "picture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "device_choice.hpp"

namespace pixkern::cli {
namespace {

Image apply_weighted(const Filter& filter, const Image& picture, const FilterOptions& options) {
  FilterOptions real = options;
  real.dtype = PixelType::float32;
  // In this unit a filled pixel, whose alpha is the fill too, is its own product.
  const double unit = std::max(options.fill, 1.0);
  return unpremultiply(filter(premultiply(picture, unit), real), unit,
                       options.dtype.value_or(picture.type()), options.rounding);
}

Image apply_on(Device device, const Operation& operation, const Image& picture,
               FilterOptions options) {
  options.device = device;
  if (!has_alpha(picture) || operation.keeps_alpha) return operation.apply(picture, options);
  const int channels = picture.shape().channels;
  const double opaque = white_of(picture);
  const bool has_clear_border = options.border == Border::constant && options.fill != opaque;
  if (!operation.apply_to_alpha && (has_clear_border || !has_uniform_alpha(picture, opaque))) {
    return apply_weighted(operation.apply, picture, options);
  }
  Image result = operation.apply(picture, options);
  if (operation.apply_to_alpha) {
    copy_channel(operation.apply_to_alpha(picture, options), result, channels - 1);
  }
  return result;
}

}  // namespace

void check_kept(const PictureRequest& request, std::string_view role,
                const std::filesystem::path& source) {
  if (std::error_code absent; !request.overwrite && equivalent(source, request.output, absent))
    throw UsageError(
        fmt::format("the output is the {}; name another file, or give --overwrite", role));
}

void check_level(const Image& picture, std::string_view name, double value) {
  if (value == std::clamp(std::trunc(value), 0.0, white_of(picture))) return;
  throw Error(Error::Kind::argument,
              fmt::format("the {} {} does not fit the picture; use a whole number from 0 to {}",
                          name, value, white_of(picture)));
}

void check_output(const PictureRequest& request, PixelType type, const Shape& shape) {
  as_usage([&] { check_writable(request.output, type, shape); });
}

void check_one_size(std::string_view role, const Shape& shape, std::string_view other_role,
                    const Shape& other) {
  if (shape.width == other.width && shape.height == other.height) return;
  throw Error(Error::Kind::argument,
              fmt::format("the {} is {}x{} but the {} is {}x{}; crop them to one size", role,
                          shape.width, shape.height, other_role, other.width, other.height));
}

Image converted(Image picture, int channels, PixelType type) {
  if (picture.shape().channels == channels && picture.type() == type) return picture;
  const double gain = (type == PixelType::uint8 ? 255 : 65535) / white_of(picture);
  if (channels % 2 != 0 && has_transparency(picture)) picture = on_black(picture);
  return convert_pixels(picture, channels, type, gain);
}

Image on_black(const Image& picture) {
  if (!has_alpha(picture)) return picture.to(Device::cpu());
  const Image weighted = premultiply(picture, white_of(picture));
  const ConstView source = weighted;
  const auto [width, height, channels, batch] = source.shape;
  Image colours(source.type, {width, height, channels - 1, batch});
  const std::int64_t sample = size_of(source.type);
  copy_strided(source.data, {source.image_stride, source.row_stride, channels * sample, sample},
               colours);
  return colours;
}

Picture read_input(const PictureRequest& request) {
  const FilterOptions& options = request.options;
  if (options.fill != 0 && options.border != Border::constant) {
    throw UsageError("--fill has no effect without --border constant");
  }
  check_kept(request, "input", request.input);
  set_thread_limit(request.threads);
  Metadata metadata;
  Image pixels = read(request.input, &metadata);
  check_level(pixels, "fill", options.fill);
  return {std::move(pixels), std::move(metadata)};
}

void write_picture(const PictureRequest& request, const std::filesystem::path& path,
                   const ConstView& pixels, const Metadata& metadata) {
  WriteOptions options = request.writing;
  options.metadata = metadata;
  write(path, pixels, options);
}

void write_result(const PictureRequest& request, const Picture& picture,
                  const Operation& operation) {
  const FilterOptions& options = request.options;
  const Image& pixels = picture.pixels;
  check_output(request, options.dtype.value_or(pixels.type()), pixels.shape());
  const double products = options.method == Method::fft ? kFftProducts : operation.products;
  run_on(options.device, pixels.shape(), products, [&](Device device) {
    write_picture(request, request.output, apply_on(device, operation, pixels, options),
                  picture.metadata);
  });
}

}  // namespace pixkern::cli
