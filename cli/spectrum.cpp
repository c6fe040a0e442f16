#include <strings.h>

#include "commands.hpp"
#include "device_choice.hpp"

namespace pixkern::cli {
namespace {

// The extremes would leave all else grey: zero frequency is far above the rest, and a few
// frequencies are nearly absent by chance.
constexpr double kBlackFraction = 0.1;
constexpr double kWhiteFraction = 0.9999;

}  // namespace

void run_spectrum(const PictureRequest& request) {
  const Image colours = on_black(read_input(request).pixels);
  const bool is_raw = strcasecmp(request.output.extension().c_str(), ".npy") == 0;
  check_output(request, is_raw ? PixelType::float32 : PixelType::uint8, colours.shape());
  Image spectrum(PixelType::float32, colours.shape());
  run_on(request.options.device, colours.shape(), kFftProducts / 2,
         [&](Device device) { log_spectrum(colours, spectrum, {.device = device}); });
  if (!is_raw) spectrum = stretch_contrast(spectrum, kBlackFraction, kWhiteFraction);
  write_picture(request, request.output, spectrum);
}

}  // namespace pixkern::cli
