#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "print.hpp"

namespace pixkern::cli {
namespace {

/// A picture without alpha gets an opaque one.
Image with_alpha(Image picture, int colours, PixelType type) {
  if (has_alpha(picture)) return converted(std::move(picture), colours + 1, type);
  const Image plain = converted(std::move(picture), colours, type);
  const auto [width, height, channels, batch] = plain.shape();
  Image result(type, {width, height, colours + 1});
  constexpr std::uint16_t kWhite = 0xFFFF;
  copy_strided(&kWhite, {}, result);
  // Each pixel is a row here.
  const Shape pixels = {colours, width, 1, height};
  copy({plain.view().data, type, pixels}, {result.view().data, type, pixels, Device::cpu(),
                                           std::int64_t{colours + 1} * size_of(type)});
  return result;
}

}  // namespace

void run_compare(const CompareRequest& request) {
  Image a = read_input(request).pixels;
  Image b = read(request.other);
  check_one_size("first picture", a.shape(), "second", b.shape());
  const int colours = is_colour(a.shape()) || is_colour(b.shape()) ? 3 : 1;
  const PixelType type = a.type() == b.type() ? a.type() : PixelType::uint16;
  const auto alike = has_transparency(a) || has_transparency(b) ? with_alpha : converted;
  a = alike(std::move(a), colours, type);
  b = alike(std::move(b), colours, type);
  const auto [psnr, mean_squared_error, largest_error, differing_samples] =
      compare(a, b, {.peak = request.peak, .device = request.options.device});
  const std::int64_t samples = a.shape().samples();
  if (request.json) {
    print_line(nlohmann::ordered_json{
        {"psnr", psnr},
        {"mean_squared_error", mean_squared_error},
        {"largest_error", static_cast<int>(largest_error)},
        {"differing_samples", differing_samples},
        {"samples",
         samples}}.dump(2));
    return;
  }
  print_line(fmt::format(
      "PSNR                {:.2f} dB\nmean squared error  {:.6g}\nlargest error       {}\n"
      "differing samples   {} of {}",
      psnr, mean_squared_error, largest_error, differing_samples, samples));
}

}  // namespace pixkern::cli
