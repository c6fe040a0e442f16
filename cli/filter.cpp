#include <fmt/core.h>

#include <vector>

#include "commands.hpp"
#include "kernel_text.hpp"

namespace pixkern::cli {
namespace {

/// One factor of a separable kernel, written across or down.
std::vector<double> read_factor(const std::optional<std::string>& argument, const char* option) {
  if (!argument) return {1};
  const TapRows rows = read_taps(*argument);
  if (rows.size() == 1) return rows.front();
  std::vector<double> taps;
  for (const auto& row : rows) {
    if (row.size() != 1)
      throw UsageError(fmt::format("{} takes one list of taps; use --kernel for a table", option));
    taps.push_back(row.front());
  }
  return taps;
}

Scale read_scale(const std::string& text) {
  if (text == "sum") return Scale::sum();
  if (const auto number = parse_number(text)) return *number;
  throw UsageError(fmt::format("--scale: \"{}\" is neither a number nor sum", text));
}

Kernel read_kernel(const FilterRequest& request) {
  const KernelOptions options = {read_scale(request.scale), request.anchor};
  if (request.kernel) return {read_taps(*request.kernel), options};
  if (!request.row && !request.column)
    throw UsageError("filter needs --kernel, or --row and --column");
  return Kernel::separable(read_factor(request.row, "--row"),
                           read_factor(request.column, "--column"), options);
}

/// The GPU only where the CPU would take longer than starting it and moving the pixels.
Device fastest_device(const Shape& shape, const Kernel& kernel) {
  constexpr double kProductsPerThreadSecond = 5e10;
  constexpr double kGpuStartSeconds = 0.2;
  constexpr double kMovedSamplesPerSecond = 5e9;
  const auto samples = static_cast<double>(shape.samples());
  const double width = kernel.width();
  const double products =
      kernel.is_separable() ? 2 * width + kernel.height() : width * kernel.height();
  const double cpu_seconds = samples * products / kProductsPerThreadSecond / thread_limit();
  if (cpu_seconds < kGpuStartSeconds + samples / kMovedSamplesPerSecond) return Device::cpu();
  const std::vector<DeviceInfo> all = devices();
  return all.size() > 1 ? all[1].device : Device::cpu();
}

Image apply(const FilterRequest& request, const Image& picture, const Kernel& kernel,
            Device device) {
  const auto filter = [&](const Image& input) {
    return request.flip ? convolve(input, kernel, request.options)
                        : correlate(input, kernel, request.options);
  };
  return device == Device::cpu() ? filter(picture) : filter(picture.to(device)).to(Device::cpu());
}

/// Passes pixels through, to the places where `kernel` puts its results.
Kernel identity_like(const Kernel& kernel) {
  std::vector<double> row(kernel.width());
  std::vector<double> column(kernel.height());
  row[kernel.anchor().x] = column[kernel.anchor().y] = 1;
  return Kernel::separable(row, column, {.anchor = kernel.anchor()});
}

Image filter_picture(const FilterRequest& request, const Image& picture, const Kernel& kernel,
                     Device device) {
  Image result = apply(request, picture, kernel, device);
  // Any other gain would change the opacity of flat areas: an edge filter would make them vanish.
  if (const int channels = picture.shape().channels; channels % 2 == 0 && kernel.gain() != 1) {
    copy_channel(apply(request, picture, identity_like(kernel), device), result, channels - 1);
  }
  return result;
}

Image filter_on_fastest(const FilterRequest& request, const Image& picture, const Kernel& kernel) {
  const Device device = fastest_device(picture.shape(), kernel);
  try {
    return filter_picture(request, picture, kernel, device);
  } catch (const Error& error) {
    if (device == Device::cpu() ||
        (error.kind() != Error::Kind::device && error.kind() != Error::Kind::memory))
      throw;
    fmt::print(stderr, "pixkern: using the CPU after all: {}\n", error.what());
    return filter_picture(request, picture, kernel, Device::cpu());
  }
}

/// Runs `step`, whose bad arguments can only come from the command line.
auto as_usage(auto step) {
  try {
    return step();
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::argument) throw;
    throw UsageError(error.what());
  }
}

}  // namespace

void run_filter(const FilterRequest& request) {
  const FilterOptions& options = request.options;
  const Kernel kernel = as_usage([&] { return read_kernel(request); });
  std::optional<Device> device;
  if (request.device != "auto") device = as_usage([&] { return Device::parse(request.device); });
  if (options.fill != 0 && options.border != Border::constant) {
    throw UsageError("--fill has no effect without --border constant");
  }
  if (std::error_code absent;
      !request.overwrite && equivalent(request.input, request.output, absent)) {
    throw UsageError("the output is the input; name another file, or give --overwrite");
  }
  set_thread_limit(request.threads);

  WriteOptions write_options = {.quality = request.quality};
  const Image picture = read(request.input, &write_options.metadata);
  const Shape shape = filtered_shape(picture.shape(), kernel, options.extent);
  as_usage(
      [&] { check_writable(request.output, options.dtype.value_or(PixelType::uint8), shape); });
  write(request.output,
        device ? filter_picture(request, picture, kernel, *device)
               : filter_on_fastest(request, picture, kernel),
        write_options);
}

}  // namespace pixkern::cli
