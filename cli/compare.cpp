#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "commands.hpp"
#include "print.hpp"

namespace pixkern::cli {
namespace {

int common_channels(const Image& a, const Image& b) {
  const int colours = is_colour(a.shape()) || is_colour(b.shape()) ? 3 : 1;
  if (!has_transparency(a) && !has_transparency(b)) return colours;
  if (has_alpha(a) && has_alpha(b)) return colours + 1;
  throw Error(Error::Kind::argument,
              "only one picture has transparency; remove it with pixkern convert --channels");
}

}  // namespace

void run_compare(const CompareRequest& request) {
  Image a = read_input(request).pixels;
  Image b = read(request.other);
  check_one_size("first picture", a.shape(), "second", b.shape());
  const int channels = common_channels(a, b);
  const PixelType type = std::max(a.type(), b.type());
  a = converted(std::move(a), channels, type);
  b = converted(std::move(b), channels, type);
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
