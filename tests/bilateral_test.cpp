#include "ops/bilateral.hpp"

#include <algorithm>
#include <cmath>

#include "harness.hpp"

namespace pixkern::test {
namespace {

PIXKERN_ON_EACH_DEVICE(BilateralTest);

using enum PixelType;

constexpr Distance kDistances[] = {Distance::l2, Distance::l1, Distance::channelwise};
constexpr float kNoData = -3.4028235e38F;

Pixels filtered(Device device, const Pixels& input, double sigma_space, double sigma_range,
                const BilateralOptions& options = {}) {
  return pixels_of(bilateral(image_of(input, device), sigma_space, sigma_range, options));
}

Pixels within(Pixels pixels, double tolerance) {
  pixels.tolerance = tolerance;
  return pixels;
}

/// The sigma at which a type's noise has weights of every size.
double noise_sigma(PixelType type) {
  const auto [lowest, highest] = reference::range_of(type);
  return (type == float32 ? 2000 : highest - lowest) / 4;
}

/// Sets single samples, whole pixels and one long stretch to `value`.
void punch_holes(Pixels& pixels, double value, Random& random) {
  const int channels = pixels.shape.channels;
  const auto count = static_cast<int>(pixels.samples.size()) / channels;
  const auto anywhere = [&] {
    return pixels.samples.begin() + std::ptrdiff_t{channels} * random.between(0, count - 1);
  };
  for (int i = 0; i < count / 10; ++i) {
    anywhere()[random.between(0, channels - 1)] = value;
    std::fill_n(anywhere(), channels, value);
  }
  std::fill_n(pixels.samples.begin(), count / random.between(2, 20) * channels, value);
}

TEST_P(BilateralTest, ThePeakOfTheWorkedCase) {
  const Pixels peak = {{3, 3}, {0, 0, 0, 0, 10, 0, 0, 0, 0}, float32};
  EXPECT_NEAR(filtered(device(), peak, 1, 10, {.radius = 1}).samples[4], 2.97262, 1e-4);
  EXPECT_NEAR(filtered(device(), peak, 1, 10, {.radius = 1, .window = Window::disc}).samples[4],
              4.04610, 1e-4);
  check_bilateral(device(), {peak, {1, 10, {.radius = 1}}});
}

TEST_P(BilateralTest, AnImpulseSpreadsEvenly) {
  Pixels impulse = flat({5, 5}, 0, float32);
  impulse.samples[12] = 1;
  constexpr double kEdge = 0.1238;
  constexpr double kCorner = 0.0751;
  const Pixels expected = {{5, 5},
                           {0, 0,       0,      0,       0,  //
                            0, kCorner, kEdge,  kCorner, 0,  //
                            0, kEdge,   0.2042, kEdge,   0,  //
                            0, kCorner, kEdge,  kCorner, 0,  //
                            0, 0,       0,      0,       0},
                           float32,
                           5e-5};
  EXPECT_TRUE(same_pixels(filtered(device(), impulse, 1, 1e6, {.radius = 1}), expected));
}

TEST_P(BilateralTest, AWindowFarLargerThanTheImage) {
  const BilateralOptions options = {.radius = 67, .border = Border::constant};
  EXPECT_TRUE(
      same_pixels(filtered(device(), flat({2, 2}, 100), 30, 2.7, options), flat({2, 2}, 100)));
}

TEST_P(BilateralTest, EveryRadiusOnEveryFormOfPixel) {
  Random random(1);
  for (int radius = 0; radius <= 9; ++radius) {
    for (int channels = 1; channels <= 4; ++channels) {
      for (const Distance distance : kDistances) {
        const BilateralOptions options = {.radius = radius,
                                          .window = random.one_of({Window::square, Window::disc}),
                                          .distance = distance,
                                          .border = kBorders[random.between(0, 4)],
                                          .fill = 100};
        // Wide or tall enough for several tiles.
        const Shape shape =
            radius % 2 == channels % 2 ? Shape{270, 2, channels} : Shape{5, 70, channels};
        for (const PixelType type : {uint8, kPixelTypes[random.between(1, 4)]})
          check_bilateral(device(),
                          {random.pixels(shape, type), {radius + 0.5, noise_sigma(type), options}});
      }
    }
  }
}

TEST_P(BilateralTest, SeededCases) {
  for (std::uint32_t seed = 0; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const PixelType type = kPixelTypes[seed % 5];
    Shape shape = {random.one_of({1, 2, random.between(3, 40), random.between(100, 300)}), 1,
                   random.between(1, 4), random.one_of({1, 1, 3})};
    shape.height = random.between(1, shape.width > 40 ? 6 : 40);
    BilateralCase test = {random.pixels(shape, type), {std::exp(random.real(-1.5, 1)), 0}};
    BilateralOptions& options = test.filter.options;
    options = {.window = random.one_of({Window::square, Window::disc}),
               .distance = kDistances[random.between(0, 2)],
               .fill_missing = random.between(0, 2) == 0,
               .border = kBorders[random.between(0, 4)],
               .fill = random.one_of({0.0, 77.0})};
    if (random.between(0, 1) == 0) options.radius = random.between(0, 6);
    if (random.between(0, 1) == 0) {
      options.missing = type == float32 ? random.one_of({0.0, double{NAN}}) : 0;
      punch_holes(test.input, options.missing, random);
    }
    PixelType key_type = type;
    if (random.between(0, 1) == 0) {
      key_type = random.one_of({uint8, uint16, int16, float32});
      shape.channels = options.distance == Distance::channelwise
                           ? random.one_of({1, shape.channels})
                           : random.between(1, 4);
      test.filter.guide = random.pixels(shape, key_type);
      if (key_type == float32) punch_holes(*test.filter.guide, NAN, random);
    }
    test.filter.sigma_range = noise_sigma(key_type) * std::exp(random.real(-5, 2));
    test.input_placement = {random.between(0, 5), random.between(0, 9), random.between(0, 3)};
    test.output_placement = {random.between(0, 5), random.between(0, 9), random.between(0, 3)};
    check_bilateral(device(), test);
  }
}

TEST_P(BilateralTest, APictureOfManyTiles) {
  Random random(2);
  check_bilateral(device(), {random.pixels({2101, 75}), {1, 60}});
  check_bilateral(device(), {random.pixels({777, 53, 3}, uint16), {2, 20000}});
}

// Some processors look these weights up, in as much of a table as sigma_range needs.
TEST_P(BilateralTest, BytesUnderEverySigma) {
  Random random(12);
  int radius = 0;
  for (const double range : {1e-9, 2.0, 10.6, 10.7, 21.0, 30.0, 42.0, 43.0, 200.0, 1e9}) {
    for (const Distance distance : {Distance::l1, Distance::channelwise}) {
      const Shape shape = {random.between(64, 130), 32, 3};
      const int spread = static_cast<int>(std::clamp(2 * range, 1.0, 255.0));
      Pixels input = {shape, random.taps(static_cast<int>(shape.samples()), 0, spread)};
      punch_holes(input, 255, random);
      radius = (radius + 1) % (distance == Distance::l1 || range < 11 ? 9 : 3);
      const BilateralOptions options = {.radius = radius,
                                        .window = radius > 4 ? Window::disc : Window::square,
                                        .distance = distance};
      check_bilateral(device(), {input, {radius + 0.5, range, options}});
    }
  }
}

TEST_P(BilateralTest, FaintHolesUnderAWindowInPieces) {
  Random random(13);
  Pixels input = random.pixels({30, 9}, uint16);
  punch_holes(input, 0, random);
  const BilateralOptions options = {
      .radius = 17, .missing = 0, .fill_missing = true, .border = Border::constant, .fill = 9};
  check_bilateral(device(), {input, {5, 1, options, random.pixels({30, 9, 3})}});
}

// Sums of like terms round the same way again and again, which noise does not show.
TEST_P(BilateralTest, LargeWindowsKeepTheErrorBound) {
  for (const int radius : {10, 32, 33, 100, BilateralOptions::kMaxRadius}) {
    for (const PixelType type : {uint8, uint16, float32}) {
      const double high = type == uint8 ? 255 : 65535;
      const BilateralOptions options = {.radius = radius, .border = Border::constant, .fill = high};
      const Pixels input = {{3, 1}, {0, 1, high}, type};
      check_bilateral(device(), {input, {1e9, 1.3 * high, options}});
      check_bilateral(device(), {input, {radius / 3.0, 1.3 * high, options, input}});
    }
  }
}

TEST_P(BilateralTest, AnOutlierAtTheOtherEndOfTheRangeKeepsTheErrorBound) {
  Random random(11);
  for (const int radius : {6, 7, 8, 9, 10, 15, 31}) {
    for (const PixelType type : {float32, int16}) {
      const BilateralOptions options = {
          .radius = radius, .border = Border::constant, .fill = 32767};
      for (int draw = 0; draw < 40; ++draw)
        check_bilateral(device(), {row_of({-32767}, type), {1e9, random.real(5e4, 2e5), options}});
    }
  }
}

TEST_P(BilateralTest, LargeWindowsComeInPieces) {
  Random random(3);
  for (int channels = 1; channels <= 4; ++channels) {
    const Shape shape = {9, 5, channels};
    const BilateralOptions options = {.radius = 30 + 5 * channels,
                                      .window = channels % 2 == 0 ? Window::disc : Window::square,
                                      .distance = kDistances[channels % 3],
                                      .border = kBorders[channels]};
    check_bilateral(device(), {random.pixels(shape, float32), {25, 500, options}});
    check_bilateral(device(),
                    {random.pixels(shape, int16), {25, 60, options, random.pixels(shape)}});
  }
}

TEST_P(BilateralTest, ExtremeSigmasGiveTheLimit) {
  Random random(4);
  for (const PixelType type : {uint8, int16, float32}) {
    for (const double space : {5e-324, 1e-20, 1.0, 1e308}) {
      for (const double range : {5e-324, 1e-25, 1e-3, 1e7, 1e25, 1e308}) {
        const Shape shape = {13, 7, random.between(1, 3)};
        BilateralCase test = {random.pixels(shape, type), {space, range, {.radius = 2}}};
        check_bilateral(device(), test);
        if (std::min(space, range) < 1e-10) {
          EXPECT_TRUE(
              same_pixels(filtered(device(), test.input, space, range, {.radius = 2}), test.input));
        }
        punch_holes(test.input, 0, random);
        test.filter.options = {.radius = 2, .missing = 0, .fill_missing = true};
        check_bilateral(device(), test);
        // Which of two tiny sigmas wins has no limit.
        if (std::max(space, range) < 1e-10) continue;
        test.filter.guide = {{13, 7}, random.taps(13 * 7, 1, 4), float32};
        check_bilateral(device(), test);
      }
    }
  }
}

TEST_P(BilateralTest, FloatsOfAnyScale) {
  for (const double scale : {0x1p-75, 0x1p-30, 0x1p30, 0x1p118}) {
    Pixels input = Random(5).pixels({20, 9, 3}, float32);
    for (double& sample : input.samples) sample *= scale;
    check_bilateral(device(), {input, {1, 500 * scale}});
    check_bilateral(device(), {input, {1, 500 * scale, {.distance = Distance::l1}, input}});
  }
}

TEST_P(BilateralTest, GuidesOfAnyScale) {
  const Pixels input = row_of({0, 100, 0, 100}, float32);
  for (const double scale : {0x1p-140, 0x1p-113, 0x1p-50, 0x1p-40, 0x1p70, 0x1p125}) {
    const Pixels guide = row_of({0, scale, 2 * scale, 3 * scale}, float32);
    for (const double range : {scale, 1e-300, 1e-10, 0.1}) {
      check_bilateral(device(), {input, {1, range, {}, guide}});
      if (scale > 0x1p-60) check_bilateral(device(), {guide, {1, range, {.fill_missing = true}}});
    }
  }
}

TEST_P(BilateralTest, ABorderThatIsMissingIsLeftOut) {
  for (const double missing : {double{NAN}, -3.4028235e38, 0.0}) {
    EXPECT_TRUE(same_pixels(
        filtered(device(), row_of({1, 3}, float32), 1e9, 1e5,
                 {.radius = 2, .missing = missing, .border = Border::constant, .fill = missing}),
        within(row_of({2, 2}, float32), 3e-5)));
  }
}

TEST_P(BilateralTest, AFaintGuideOnABrightBackground) {
  Random random(6);
  Pixels guide = {{30, 10}, random.taps(300, 0, 8), float32};
  for (double& key : guide.samples) key = 1e6 + key / 8;
  check_bilateral(device(), {random.pixels({30, 10}, float32), {1.5, 0.3, {}, guide}});
}

TEST_P(BilateralTest, AFlatImageStaysAsItIs) {
  for (const float value : {0.1F, 12345.678F, kNoData}) {
    const Pixels input = flat({40, 20, 3}, value, float32);
    for (const int radius : {2, 12})
      EXPECT_TRUE(same_pixels(filtered(device(), input, 5, 0.7, {.radius = radius}), input));
    check_bilateral(device(), {input, {5, 30, {}, Random(7).pixels({40, 20})}});
  }
}

TEST_P(BilateralTest, MissingPixelsStayAndWeighNothing) {
  for (const float hole : {NAN, INFINITY, -INFINITY, kNoData, 0.0F}) {
    const Pixels input = row_of({5, 5, hole, hole, 5, 5, hole}, float32);
    for (const double range : {1.0, 1e300}) {
      EXPECT_TRUE(
          same_pixels(filtered(device(), input, 2, range, {.missing = hole}), within(input, 1e-5)));
      EXPECT_TRUE(
          same_pixels(filtered(device(), input, 2, range, {.missing = hole, .fill_missing = true}),
                      within(flat({7, 1}, 5, float32), 1e-5)));
    }
  }
}

TEST_P(BilateralTest, AColourIsMissingOnlyIfEveryChannelIs) {
  const Pixels input = {{3, 1, 3}, {200, 0, 0, 0, 0, 0, 200, 0, 0}};
  const Pixels red = {{3, 1, 3}, {200, 0, 0, 200, 0, 0, 200, 0, 0}};
  EXPECT_TRUE(
      same_pixels(filtered(device(), input, 1, 1, {.missing = 0, .fill_missing = true}), red));
}

TEST_P(BilateralTest, FillingFollowsTheGuideAndStopsAtTheRadius) {
  const Pixels depth = row_of({1000, 0, 0, 0, 3000, 0, 0, 0, 0, 0}, uint16);
  const Image guide = image_of(row_of({10, 20, 90, 200, 210, 0, 0, 0, 0, 0}), device());
  const BilateralOptions options = {
      .radius = 3, .guide = guide, .missing = 0, .fill_missing = true, .border = Border::replicate};
  EXPECT_TRUE(same_pixels(filtered(device(), depth, 2, 1, options),
                          row_of({1000, 1000, 1000, 3000, 3000, 3000, 3000, 3000, 0, 0}, uint16)));
}

TEST_P(BilateralTest, PlanesAreChannels) {
  Random random(8);
  for (int index = 0; index < 36; ++index) {
    const int channels = 2 + index % 3;
    const Pixels input = random.pixels({141, 19, channels, 2}, float32);
    const Pixels guide = random.pixels({141, 19, index % 2 == 0 ? 1 : channels, 2}, int16);
    const Image interleaved = image_of(guide, device());
    const Image planar = image_of(planes_of(guide), device());
    BilateralOptions options = {.distance = kDistances[index / 3 % 3]};
    if (index >= 9) options.guide = interleaved;
    const double range = options.guide ? 20000 : 500;
    const Pixels expected = planes_of(filtered(device(), input, 1, range, options));
    options.planes = channels;
    if (index >= 18) {
      options.guide = planar;
      options.guide_planes = guide.shape.channels;
    }
    EXPECT_TRUE(same_pixels(filtered(device(), planes_of(input), 1, range, options), expected))
        << index;
  }
}

TEST_P(BilateralTest, TheOutputMayBeTheInputOrTheGuide) {
  Random random(9);
  const Pixels input = random.pixels({300, 200, 3});
  const Pixels guide = random.pixels({300, 200, 3});
  const Pixels expected =
      filtered(device(), input, 1, 50, {.guide = image_of(guide, device()).view()});
  for (const bool replaces_guide : {false, true}) {
    Image pixels = image_of(input, device());
    Image keys = image_of(guide, device());
    Image& output = replaces_guide ? keys : pixels;
    bilateral(pixels, output, 1, 50, {.guide = keys});
    EXPECT_TRUE(same_pixels(pixels_of(output), expected));
  }
}

TEST_P(BilateralTest, ATallImageHasNoLimitFromTheGrid) {
  for (const int radius : {1, 12}) {
    const Pixels input = flat({2, 600000}, 100 + radius);
    EXPECT_TRUE(same_pixels(filtered(device(), input, 0.3 * radius, 5, {.radius = radius}), input));
  }
}

/// With the CPU as the other device, this covers the cutting where there is no GPU.
TEST_P(BilateralTest, PortionsGiveWhatOneCallDoes) {
  Random random(10);
  const Shape shapes[] = {{1, 1}, {1501, 500}, {700, 300, 1, 6}, {50, 41, 1, 300}};
  for (int index = 0; index < 20; ++index) {
    SCOPED_TRACE(index);
    const Shape shape = shapes[index % 4];
    const int planes = shape.batch > 1 ? 3 : 1;
    const Image input = image_of(random.pixels(shape, float32));
    const Image guide =
        image_of(random.pixels({shape.width, shape.height, 3, shape.batch / planes}));
    BilateralOptions options = {.planes = planes, .border = kBorders[index % 5], .fill = 7};
    if (index % 3 != 0) options.guide = guide;
    Image output(float32, shape);
    BilateralCall(input.format(), 1, 200, options).offload(input, output, device());
    const Pixels expected = within(pixels_of(bilateral(input, 1, 200, options)), 2 * 1e-5 * 1000);
    EXPECT_TRUE(same_pixels(pixels_of(output), expected));
    options.device = device();
    EXPECT_TRUE(same_pixels(pixels_of(bilateral(input, 1, 200, options)), expected));
  }
}

TEST(BilateralArguments, ThePlanHasTheDefaultRadius) {
  const auto side = [](double sigma) {
    return plan_bilateral({uint8, {9, 9}}, sigma, 1).footprint.width;
  };
  EXPECT_EQ(side(0.01), 3);
  EXPECT_EQ(side(1.2), 5);
  EXPECT_EQ(side(1.25), 7);
  EXPECT_EQ(side(127.5), 511);
}

TEST(BilateralArguments, ErrorsNameTheCause) {
  const Image input = image_of(flat({8, 6, 3}, 1));
  const auto call = [&](double space, double range, const BilateralOptions& options = {}) {
    return [=, &input] { bilateral(input, space, range, options); };
  };
  for (const double sigma : {0.0, -1.0, double{NAN}, double{INFINITY}}) {
    EXPECT_THAT(call(sigma, 1), fails_with("bilateral: sigma_space is"));
    EXPECT_THAT(call(1, sigma), fails_with("bilateral: sigma_range is"));
  }
  EXPECT_THAT(call(128, 1), fails_with("needs a radius past the limit of 255"));
  EXPECT_THAT(call(1, 1, {.radius = 256}), fails_with("the radius is 256"));
  EXPECT_THAT(call(1, 1, {.radius = -1}), fails_with("the radius is -1"));
  EXPECT_THAT(call(1, 1, {.missing = -1}), fails_with("missing value -1 does not fit the uint8"));
  EXPECT_THAT(call(1, 1, {.fill = 0.5}), fails_with("fill 0.5 does not fit"));
  EXPECT_THAT(call(1, 1, {.planes = 3}), fails_with("is not made of 3 planes"));
  EXPECT_THAT(call(1, 1, {.planes = 0}), fails_with("is not made of 0 planes"));

  Image other = image_of(flat({8, 6, 2, 2}, 1, int16));
  const ConstView one = other.view().images(0, 1);
  EXPECT_THAT(call(1, 1, {.guide = other}), fails_with("the guide is 2 of 8x6x2"));
  EXPECT_THAT(call(1, 1, {.guide = one.crop(0, 0, 7, 6)}), fails_with("the guide is 7x6x2"));
  EXPECT_THAT(call(1, 1, {.distance = Distance::channelwise, .guide = one}),
              fails_with("the guide has 2 channels and the input 3"));
  EXPECT_THAT(call(1, 1, {.guide = ConstView(one.data, uint8, {8, 6}, Device::cuda())}),
              fails_with("the guide is on cuda:0"));
  EXPECT_THAT(call(1, 1, {.guide = ConstView(one.data, uint8, {8, 6, 1, 3})}),
              fails_with("the guide is 3 of 8x6"));
  EXPECT_THAT([] { plan_bilateral({int32, {1, 1}}, 1, 1, {.missing = 99999999}); },
              fails_with("cannot hold the missing value"));
  Image wide(float32, input.shape());
  EXPECT_THAT([&] { bilateral(input, wide, 1, 1); }, fails_with("give it the input's type"));
}

}  // namespace
}  // namespace pixkern::test
