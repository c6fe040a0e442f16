#include <fmt/core.h>

#include "commands.hpp"
#include "device_choice.hpp"

namespace pixkern::cli {
namespace {

bool can_hold(const std::filesystem::path& path, PixelType type, int channels) {
  try {
    check_writable(path, type, {1, 1, channels});
    return true;
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::argument) throw;
    return false;
  }
}

/// What was asked for, less an alpha channel that says nothing and that the format has no room for.
Format format_for(const ConvertRequest& request, const Image& picture) {
  Format format = picture.format();
  int& channels = format.shape.channels;
  format.type = request.depth.value_or(format.type);
  channels = request.channels.value_or(channels);
  check_output(request, PixelType::uint8, {format.shape.width, format.shape.height});
  if (!can_hold(request.output, format.type, 1))
    throw UsageError("JPEG cannot hold 16 bits; give --depth 8, or use .png");
  if (can_hold(request.output, format.type, channels)) return format;
  --channels;
  if (has_transparency(picture)) {
    throw UsageError(fmt::format(
        "this format cannot hold transparency; give --channels {} for a black ground, or use .png",
        channels));
  }
  return format;
}

}  // namespace

void run_convert(const ConvertRequest& request) {
  Picture picture = read_input(request);
  const Format format = format_for(request, picture.pixels);
  // A profile describes either grey or colour.
  if (is_colour(format.shape) != is_colour(picture.pixels.shape())) picture.metadata = {};
  const Image pixels = converted(std::move(picture.pixels), format.shape.channels, format.type);
  run_on(request.options.device, pixels.shape(), kEncodingProducts, [&](Device device) {
    const auto store = [&](const ConstView& view) {
      write_picture(request, request.output, view, picture.metadata);
    };
    device == Device::cpu() ? store(pixels) : store(pixels.to(device));
  });
}

}  // namespace pixkern::cli
