#include "picture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace pixkern::cli {
namespace {

/// The GPU only where the CPU would take longer than starting it and moving the pixels.
Device fastest_device(const Shape& shape, double products) {
  constexpr double kProductsPerThreadSecond = 7e10;
  constexpr double kGpuStartSeconds = 0.2;
  constexpr double kMovedSamplesPerSecond = 5e9;
  const auto samples = static_cast<double>(shape.samples());
  const double cpu_seconds = samples * products / kProductsPerThreadSecond / thread_limit();
  if (cpu_seconds < kGpuStartSeconds + samples / kMovedSamplesPerSecond) return Device::cpu();
  const std::vector<DeviceInfo> all = devices();
  return all.size() > 1 ? all[1].device : Device::cpu();
}

Image apply_weighted(const Filter& filter, const Image& picture, const FilterOptions& options) {
  FilterOptions real = options;
  real.dtype = PixelType::float32;
  // In this unit a filled pixel, whose alpha is the fill too, is its own product.
  const double unit = std::max(options.fill, 1.0);
  return unpremultiply(filter(premultiply(picture, unit), real), unit,
                       options.dtype.value_or(picture.type()), options.rounding);
}

double white_of(const Image& picture) { return picture.type() == PixelType::uint8 ? 255 : 65535; }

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

Image apply_on_fastest(const Operation& operation, const Image& picture,
                       const FilterOptions& options) {
  const Device device = fastest_device(picture.shape(), operation.products);
  try {
    return apply_on(device, operation, picture, options);
  } catch (const Error& error) {
    if (device == Device::cpu() ||
        (error.kind() != Error::Kind::device && error.kind() != Error::Kind::memory))
      throw;
    fmt::print(stderr, "pixkern: using the CPU after all: {}\n", error.what());
    return apply_on(Device::cpu(), operation, picture, options);
  }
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

void process(const PictureRequest& request, const Operation& operation) {
  const FilterOptions& options = request.options;
  std::optional<Device> device;
  if (request.device != "auto") device = as_usage([&] { return Device::parse(request.device); });
  if (options.fill != 0 && options.border != Border::constant) {
    throw UsageError("--fill has no effect without --border constant");
  }
  check_kept(request, "input", request.input);
  set_thread_limit(request.threads);

  WriteOptions write_options = {.quality = request.quality};
  const Image picture = read(request.input, &write_options.metadata);
  check_level(picture, "fill", options.fill);
  as_usage([&] {
    check_writable(request.output, options.dtype.value_or(picture.type()), picture.shape());
  });
  write(request.output,
        device ? apply_on(*device, operation, picture, options)
               : apply_on_fastest(operation, picture, options),
        write_options);
}

}  // namespace pixkern::cli
