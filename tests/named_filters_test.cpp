// The filters that make their own kernel.
#include "ops/named_filters.hpp"

#include <cmath>
#include <numbers>

#include "harness.hpp"

namespace pixkern::test {
namespace {

PIXKERN_ON_EACH_DEVICE(Named);

std::vector<double> bell(double sigma, int radius) {
  std::vector<double> taps;
  for (int x = -radius; x <= radius; ++x)
    taps.push_back(x == 0 ? 1 : std::exp(-x * x / (2 * sigma * sigma)));
  return taps;
}

Filter gaussian(double sigma_x, double sigma_y, PixelType type) {
  const auto radius = [&](double sigma) {
    return static_cast<int>(std::ceil((type == PixelType::uint8 ? 3 : 4) * sigma));
  };
  return {outer_product(bell(sigma_x, radius(sigma_x)), bell(sigma_y, radius(sigma_y))),
          kNormalised};
}

void check_gaussian(Device device, const Pixels& pixels, const Sigma& sigma,
                    const GaussianOptions& options, const Pixels& expected) {
  const Image input = image_of(pixels, device);
  EXPECT_TRUE(same_pixels(pixels_of(gaussian_blur(input, sigma, options)), expected));
  const FilterOptions common = {options.border, options.fill, options.extent, options.rounding,
                                options.dtype};
  check_forced(device, {pixels, {{}, {}, common}}, gaussian_stencil(input.format(), sigma, options),
               expected);
}

TEST_P(Named, GaussianIsTheSampledBell) {
  for (const PixelType type : kPixelTypes) {
    const Pixels pixels = Random(1).pixels({90, 50, 3}, type);
    for (const auto& [x, y] :
         {std::pair(0.3, 0.3), {1.0, 1.0}, {2.5, 0.7}, {0.0, 4.0}, {12.0, 1.5}}) {
      SCOPED_TRACE(testing::Message() << name_of(type) << ", sigmas " << x << " and " << y);
      check_gaussian(device(), pixels, x, {.sigma_y = y}, apply(gaussian(x, y, type), pixels));
    }
  }
}

TEST_P(Named, GaussianTakesEveryOption) {
  const Pixels pixels = Random(2).pixels({70, 30});
  for (const Extent extent : {Extent::same, Extent::valid, Extent::full}) {
    for (const double sigma_y : {0.0, 3.0}) {
      const Filter filter = {
          outer_product(bell(3, 4), bell(sigma_y, 4)),
          kNormalised,
          {Border::constant, 200, extent, Rounding::toward_zero, PixelType::int16}};
      check_gaussian(
          device(), pixels, 3,
          {sigma_y, 4, Border::constant, 200, extent, Rounding::toward_zero, PixelType::int16},
          apply(filter, pixels));
    }
  }
}

TEST_P(Named, SigmaZeroCopies) {
  for (const PixelType type : kPixelTypes) {
    Pixels pixels = Random(3).pixels({40, 20}, type);
    if (type == PixelType::float32) pixels.samples[99] = NAN;
    check_gaussian(device(), pixels, 0, {}, pixels);
    check_gaussian(device(), pixels, 0, {.radius = 5}, pixels);
  }
}

// Each image has its own radius too, as a NaN in it shows.
TEST_P(Named, EachImageHasItsOwnSigma) {
  for (const std::vector<double>& across : {std::vector{1.5, 0.0, 0.4, 6.0}, {0.5, 200, 1, 2}}) {
    const std::vector<double> down = {0.5, 0, 3, 2};
    for (const PixelType type : kPixelTypes) {
      SCOPED_TRACE(name_of(type));
      Pixels batch = {{50, 40, 3, 4}, {}, type};
      Pixels expected = batch;
      for (int i = 0; i < 4; ++i) {
        Pixels one = Random(i).pixels({50, 40, 3}, type);
        if (type == PixelType::float32) one.samples[3333] = NAN;
        const Pixels result = apply(gaussian(across[i], down[i], type), one);
        batch.samples.insert(batch.samples.end(), one.samples.begin(), one.samples.end());
        expected.samples.insert(expected.samples.end(), result.samples.begin(),
                                result.samples.end());
        expected.tolerance = std::max(expected.tolerance, result.tolerance);
      }
      check_gaussian(device(), batch, across, {.sigma_y = down}, expected);
    }
  }
}

TEST_P(Named, ALargeBatchOfSigmasKeepsFlatImagesFlat) {
  const Pixels pixels = flat({20, 20, 3, 300}, 201);
  check_gaussian(device(), pixels, Random(4).reals(300, 0.1, 2),
                 {.rounding = Rounding::toward_zero}, pixels);
}

TEST_P(Named, BoxIsTheExactMean) {
  for (const PixelType type : kPixelTypes) {
    for (const BoxSize size :
         {BoxSize(1), BoxSize(4), BoxSize(33, 64), BoxSize(97, 5), BoxSize(3, 131)}) {
      const Case test = {Random(size.width).pixels({70, 45, 2}, type),
                         {filled(size.width, size.height, 1), kNormalised}};
      EXPECT_TRUE(same_pixels(pixels_of(box_blur(image_of(test.input, device()), size)),
                              apply(test.filter, test.input)));
      check(device(), test);
    }
  }
}

TEST_P(Named, TheLargestBox) {
  for (const PixelType type : {PixelType::uint8, PixelType::uint16}) {
    const Image image = image_of({{3, 1}, {10, 20, 60}, type}, device());
    EXPECT_THAT(pixels_of(box_blur(image, {65535, 3}, {.border = Border::wrap})).samples,
                testing::Each(30));
    EXPECT_THAT(pixels_of(box_blur(image, {3, 65535}, {.border = Border::wrap})).samples,
                testing::Each(30));
  }
}

TEST_P(Named, ABoxWhoseSumsPassADouble) {
  const Image image =
      image_of({{3, 1}, {2147483647, 2147483644, 2147483638}, PixelType::int32}, device());
  EXPECT_THAT(pixels_of(box_blur(image, {6003, 1001}, {.border = Border::wrap})).samples,
              testing::Each(2147483643));
}

TEST_P(Named, SobelRisesWithBrightness) {
  for (const PixelType type : kPixelTypes) {
    const Image ramp = image_of({{3, 3}, {50, 51, 52, 30, 31, 32, 10, 11, 12}, type}, device());
    const PixelType result = type == PixelType::uint8 ? PixelType::int16 : PixelType::float32;
    EXPECT_TRUE(same_pixels(pixels_of(sobel(ramp, Axis::x, {.extent = Extent::valid})),
                            row_of({8}, result)));
    Image output(PixelType::int32, {1, 1}, device());
    sobel(ramp, output, Axis::y, {.extent = Extent::valid});
    EXPECT_TRUE(same_pixels(pixels_of(output), row_of({-160}, PixelType::int32)));
  }
}

TEST_P(Named, WholeShiftsAreExact) {
  for (const PixelType type : kPixelTypes) {
    const Pixels pixels = Random(5).pixels({301, 37, 3}, type);
    for (const Border border : kBorders) {
      for (const auto& [dx, dy] : {std::pair(3, -2), {-290, 40}, {700, 1}, {-5000, -999}}) {
        Pixels expected = flat(pixels.shape, 7, type);
        for (int at = 0; at < pixels.shape.samples(); ++at) {
          const auto x = reference::source_index(at / 3 % 301 - dx, 301, border);
          const auto y = reference::source_index(at / 3 / 301 - dy, 37, border);
          if (x && y) expected.samples[at] = pixels.samples[(*y * 301 + *x) * 3 + at % 3];
        }
        const FilterOptions options = {.border = border, .fill = 7};
        EXPECT_TRUE(
            same_pixels(pixels_of(shift(image_of(pixels, device()), dx, dy, options)), expected));
        check_forced(device(), {pixels, {{}, {}, options}},
                     {"shift", Taps::from_factors({1}, {1}), {dx, dy}}, expected);
      }
    }
  }
}

TEST_P(Named, FractionalShiftsMoveAWave) {
  const auto wave = [](double dx, double dy) {
    Pixels pixels = {{64, 48}, {}, PixelType::float32};
    for (int y = 0; y < 48; ++y) {
      for (int x = 0; x < 64; ++x)
        pixels.samples.push_back(std::sin(std::numbers::pi * ((x - dx) / 8 + (y - dy) / 12)));
    }
    return pixels;
  };
  const Image still = image_of(wave(0, 0), device());
  for (const auto& [dx, dy] : {std::pair(0.5, 0.0), {-2.25, 7.6}, {1e-20, -1e-20}, {100.9, -0.1}}) {
    Pixels expected = wave(dx, dy);
    // The ripple of a six-tap Lanczos kernel. A twentieth of a pixel would miss by more.
    expected.tolerance = 0.015;
    EXPECT_TRUE(same_pixels(pixels_of(shift(still, dx, dy, {.border = Border::wrap})), expected));
  }
  const Pixels grey = flat({30, 30}, 255);
  EXPECT_TRUE(same_pixels(pixels_of(shift(image_of(grey, device()), 0.3, 0.5)), grey));
}

TEST(NamedArguments, BadOnesAreNamed) {
  const Image image(PixelType::uint8, {4, 4, 1, 3});
  EXPECT_THAT([&] { gaussian_blur(image, -1); }, fails_with("gaussian_blur: sigma is -1"));
  EXPECT_THAT([&] { gaussian_blur(image, 1, {.sigma_y = NAN}); }, fails_with("sigma_y is nan"));
  EXPECT_THAT([&] { gaussian_blur(image, {1, 2}); }, fails_with("2 values for a batch of 3"));
  EXPECT_THAT([&] { gaussian_blur(image, 1e9); }, fails_with("past the limit"));
  EXPECT_THAT([&] { gaussian_blur(image, 1, {.radius = -1}); }, fails_with("radius is -1"));
  EXPECT_THAT([&] { gaussian_blur(image, 1, {.extent = Extent::valid}); },
              fails_with("gaussian_blur: the 7x7"));
  EXPECT_THAT([&] { box_blur(image, 0); }, fails_with("box_blur: the size is 0x0"));
  EXPECT_THAT([&] { box_blur(image, {3, 65536}); }, fails_with("65535"));
  EXPECT_THAT([&] { shift(image, NAN, 0); }, fails_with("shift: dx is nan"));
  EXPECT_THAT([&] { shift(image, 0, 1e30); }, fails_with("dy is 1e+30"));
  EXPECT_THAT([&] { shift(image, 1, 1, {.extent = Extent::full}); }, fails_with("extent"));
}

}  // namespace
}  // namespace pixkern::test
