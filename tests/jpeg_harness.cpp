#include "jpeg_harness.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <numbers>

#include "core/view.hpp"

namespace pixkern::test {
namespace {

Image arranged(const ConstView& pictures, int planes) {
  if (planes == 1) return {pictures, Device::cpu()};
  const auto [width, height, channels, batch] = pictures.shape;
  Image result(PixelType::uint8, {width, height, 1, batch * planes});
  for (std::int64_t i = 0; i < batch; ++i) {
    copy_strided(pictures.row(0, i), {1, pictures.row_stride, channels, 0},
                 result.view().images(i * planes, planes));
  }
  return result;
}

void check_coefficients(const ConstView& picture, const jpeg::EncodeOptions& options,
                        const reference::File& file) {
  const jpeg::Quality& quality = options.quality;
  for (int i = 0; const Image& expected : reference::libjpeg_coefficients(file)) {
    const jpeg::QuantTable table =
        quality.tables.empty() ? jpeg::quant_table(quality.levels.front(), {.chroma = i > 0})
                               : quality.tables[std::min(i, 1)];
    const Image plane = jpeg::component(picture, static_cast<jpeg::Component>(i++),
                                        {options.subsampling, options.planes});
    EXPECT_TRUE(same_image(jpeg::dct_quantize(plane, table), expected)) << "component " << i - 1;
  }
}

}  // namespace

Image textured(Texture texture, const Shape& shape, Random& random) {
  Image image(PixelType::uint8, shape);
  const int level = random.between(0, 255);
  const auto sample = [&](std::int64_t x, std::int64_t y, std::int64_t channel) -> std::int64_t {
    const auto wave = [](std::int64_t at) {
      return std::cos(static_cast<double>(2 * at + 1) * 7 * std::numbers::pi / 16);
    };
    if (texture == Texture::noise) return random.between(0, 255);
    if (texture == Texture::extremes) return random.one_of({0, 255});
    if (texture == Texture::smooth) return level + x * channel + y + random.between(0, 12);
    return texture == Texture::flat ? level : std::lround(128 + 100 * wave(x) * wave(y));
  };
  for (std::int64_t y = 0; y < shape.height * shape.batch; ++y) {
    for (std::int64_t x = 0; x < shape.row_samples(); ++x)
      image.view().row(y)[x] = sample(x / shape.channels, y, x % shape.channels);
  }
  return image;
}

jpeg::QuantTable random_table(Random& random, int largest) {
  jpeg::Block<int> steps = {};
  for (int& step : steps) step = random.between(1, largest);
  return {steps, jpeg::Order::natural};
}

testing::AssertionResult same_bytes(const Bytes& actual, const Bytes& expected) {
  const auto [ours, theirs] = std::ranges::mismatch(actual, expected);
  if (ours == actual.end() && theirs == expected.end()) return testing::AssertionSuccess();
  const auto few = [](auto first, auto end) {
    return fmt::format("{:02x}", fmt::join(first, first + std::min(end - first, 8L), " "));
  };
  return testing::AssertionFailure() << fmt::format(
             "from byte {} of {}: {}, not {} of {}", ours - actual.begin(), actual.size(),
             few(ours, actual.end()), few(theirs, expected.end()), expected.size());
}

testing::AssertionResult same_image(const ConstView& actual, const ConstView& expected) {
  if (actual.shape == expected.shape) return same_bytes(bytes_of(actual), bytes_of(expected));
  return testing::AssertionFailure()
         << describe(actual.shape) << ", not " << describe(expected.shape);
}

void check_jpeg(Device device, const ConstView& pictures, const jpeg::EncodeOptions& options,
                Placement placement) {
  const std::vector<int>& levels = options.quality.levels;
  SCOPED_TRACE(fmt::format(
      "{} in {} planes, quality {}, {}, optimize {}, restart {}, placed {} {} {}",
      describe(pictures.shape), options.planes, levels.front(),
      kSubsamplingNames[static_cast<int>(options.subsampling)].name, options.optimize,
      options.restart_interval, placement.offset, placement.row_padding, placement.image_padding));
  const Framed input(arranged(pictures, options.planes), placement, device);
  const Framed output(input.view().format(), placement, device);
  jpeg::roundtrip(input.view(), output.view(), options.quality,
                  {options.subsampling, options.planes});
  EXPECT_TRUE(output.sentinels_are_intact());
  const auto files = jpeg::encode_batch(input.view(), options);
  ASSERT_EQ(std::ssize(files), pictures.shape.batch);
  for (std::int64_t i = 0; i < pictures.shape.batch && !testing::Test::HasFailure(); ++i) {
    SCOPED_TRACE(fmt::format("picture {}", i));
    const auto own = [&](const View& view) {
      return view.images(i * options.planes, options.planes);
    };
    jpeg::EncodeOptions alone = options;
    alone.quality.levels = {levels[levels.size() > 1 ? i : 0]};
    const reference::File file = reference::libjpeg_encode(pictures.images(i, 1), alone);
    EXPECT_TRUE(same_bytes(files[i], file));
    const Image decoded = reference::libjpeg_decode(file, pictures.shape.channels);
    EXPECT_TRUE(same_image(own(output.view()), arranged(decoded, options.planes)));
    if (i == 0) check_coefficients(own(input.view()), alone, file);
  }
}

}  // namespace pixkern::test
