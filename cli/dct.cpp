#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <span>

#include "commands.hpp"
#include "dct_report.hpp"
#include "device_choice.hpp"
#include "print.hpp"

namespace pixkern::cli {
namespace {

Image as_jpeg_takes(Image picture) {
  if (picture.type() != PixelType::uint8) {
    throw Error(Error::Kind::pixel_type,
                "JPEG cannot hold 16 bits; run pixkern convert --depth 8 first");
  }
  const int channels = is_colour(picture.shape()) ? 3 : 1;
  if (has_transparency(picture)) {
    throw Error(
        Error::Kind::argument,
        fmt::format("JPEG cannot hold transparency; run pixkern convert --channels {} first",
                    channels));
  }
  return converted(std::move(picture), channels, PixelType::uint8);
}

void check_block(std::pair<int, int> block, const Shape& shape) {
  const auto last_x = (shape.width - 1) / 8;
  const auto last_y = (shape.height - 1) / 8;
  if (block.first <= last_x && block.second <= last_y) return;
  throw Error(Error::Kind::argument,
              fmt::format("there is no block {},{}; they are counted in eights of pixels, and the "
                          "last is {},{}",
                          block.first, block.second, last_x, last_y));
}

template <class Sample>
jpeg::Block<int> values_of(const ConstView& view) {
  const Image packed(view, Device::cpu());
  jpeg::Block<int> values = {};
  std::copy_n(packed.view().row<Sample>(0), values.size(), values.begin());
  return values;
}

BlockReport report_block(std::string_view component, const ConstView& plane,
                         const jpeg::QuantTable& table, int x, int y) {
  const ConstView block = plane.crop(std::int64_t{8} * x, std::int64_t{8} * y, 8, 8);
  const Image coefficients = jpeg::dct_quantize(block, table);
  const auto pixels = values_of<std::uint8_t>(block);
  const auto restored = values_of<std::uint8_t>(jpeg::dequantize_idct(coefficients, table));
  jpeg::Block<int> error = {};
  std::ranges::transform(restored, pixels, error.begin(), std::minus());
  return {component,
          x,
          y,
          {{"pixels", pixels},
           {"table", table.natural()},
           {"reciprocal", table.reciprocal()},
           {"coefficients", values_of<std::int16_t>(coefficients)},
           {"reconstruction", restored},
           {"error", error}}};
}

DctReport analyse(const DctRequest& request, const ConstView& picture) {
  using enum jpeg::Subsampling;
  const auto& [quality, subsampling, optimize, restart_interval, metadata] = request.writing;
  DctReport report = {};
  report.file_bytes =
      jpeg::encode(picture, {quality, subsampling, optimize, restart_interval}).size();
  report.bits_per_pixel = 8 * static_cast<double>(report.file_bytes) /
                          static_cast<double>(picture.shape.width * picture.shape.height);
  report.psnr = psnr(picture, jpeg::roundtrip(picture, quality, {subsampling}));
  const bool has_chroma = is_colour(picture.shape) && subsampling != grey;
  for (const auto& [name, which] : std::span(kComponentNames).first(has_chroma ? 3 : 1)) {
    const bool is_chroma = which != jpeg::Component::y;
    const auto table = jpeg::quant_table(quality.levels.front(), {.chroma = is_chroma});
    const Image plane = jpeg::component(picture, which, {subsampling});
    const Image coefficients = jpeg::dct_quantize(plane, table).to(Device::cpu());
    const std::int64_t count = coefficients.shape().samples();
    report.coefficients += count;
    report.zeros +=
        std::ranges::count(std::span(coefficients.view().row<std::int16_t>(0), count), 0);
    if (!request.block) continue;
    const int across = is_chroma && subsampling != yuv444 ? 2 : 1;
    const int down = is_chroma && subsampling == yuv420 ? 2 : 1;
    report.blocks.push_back(report_block(name, plane, table, request.block->first / across,
                                         request.block->second / down));
  }
  return report;
}

}  // namespace

void run_dct(const DctRequest& request) {
  const Image picture = as_jpeg_takes(read_input(request).pixels);
  if (request.block) check_block(*request.block, picture.shape());
  DctReport report = {};
  run_on(request.options.device, picture.shape(), 3 * kEncodingProducts,
         [&](Device device) { report = analyse(request, picture.to(device)); });
  print_line(request.json ? json_of(report) : text_of(report));
}

}  // namespace pixkern::cli
