// Samples that a transform would smear, and what keeps that from showing.
#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "core/backend.hpp"
#include "core/view.hpp"
#include "fft_cases.hpp"

namespace pixkern::test {
namespace {

PIXKERN_ON_EACH_DEVICE(FftGuard);

/// What `auto` gives where it takes the transform.
Pixels transformed(const Pixels& input, const Kernel& kernel, Device device,
                   const FilterOptions& options = {}) {
  const Image pixels = image_of(input, device);
  const Format result = plan_correlate(pixels.format(), kernel, options).result;
  Image output(options.dtype.value_or(kFloat), result.shape, device);
  const Correlation job =
      plan_correlation(stencil_of(kernel, Direction::correlate), pixels, output, options);
  EXPECT_TRUE(backend_for(device).try_correlate(job, Algorithm::fft));
  return pixels_of(output);
}

Table disc_of(int radius) {
  Table disc = filled(2 * radius + 1, 2 * radius + 1, 0);
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x)
      disc[y + radius][x + radius] = std::hypot(x, y) <= radius ? 0.5 : 0;
  }
  return disc;
}

void paint(Pixels& pixels, int left, int top, int width, int height, double value) {
  const Shape& shape = pixels.shape;
  for (int y = top; y < top + height; ++y) {
    std::fill_n(pixels.samples.begin() + (y * shape.width + left) * shape.channels,
                width * shape.channels, static_cast<float>(value));
  }
}

TEST_P(FftGuard, WildSamplesTouchOnlyTheirWindows) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Random random(4);
  for (const int side : {9, 13, 45, 101}) {
    for (const double wild : {1e9, 1e5, -9999.0, -3.4e38, kInfinity, std::nan("")}) {
      const Kernel kernel = blur(random, side, side, random.between(0, 2) == 0);
      const Shape shape = {random.between(260, 620), random.between(200, 330),
                           random.one_of({1, 3}), random.between(1, 2)};
      Pixels input = flat(shape, 1, kFloat);
      const int x = random.between(side, static_cast<int>(shape.width) - side);
      const int y = random.between(side / 2 + 1, static_cast<int>(shape.height) - side / 2 - 2);
      const std::int64_t first_row = (shape.batch - 1) * shape.height;
      input.samples[((first_row + y) * shape.width + x + 1) * shape.channels - 1] =
          static_cast<float>(wild);
      const Pixels result = transformed(input, kernel, device());
      const auto touched = std::ranges::count_if(
          result.samples, [](double sample) { return !(std::abs(sample - 1) <= 2e-6); });
      EXPECT_EQ(touched, side * side) << wild << " under " << side << " in " << describe(shape);
    }
  }
}

// The island is just one window, at each offset from the guard's cells.
TEST_P(FftGuard, AnIslandOfDataAmongNoDataKeepsItsValues) {
  Random random(5);
  const Shape shape = {400, 300};
  for (const auto& [width, height] : {std::pair(12, 12), {7, 7}, {63, 3}, {3, 101}, {71, 71}}) {
    const Kernel kernel = blur(random, width, height, false);
    for (int offset = 0; offset < 9; ++offset) {
      const double data = random.one_of({1.0, 0.0, -1e-9});
      Pixels input = flat(shape, data == 0 ? 1e9 : static_cast<float>(1e9 * data), kFloat);
      const auto corner = input.samples.begin() + (111 + offset) * shape.width + 203 + offset / 2;
      for (int y = 0; y < height; ++y) std::fill_n(corner + y * shape.width, width, data);
      const auto centre = corner - input.samples.begin() + height / 2 * shape.width + width / 2;
      EXPECT_NEAR(transformed(input, kernel, device()).samples[centre], data, 2e-6 * std::abs(data))
          << width << "x" << height << " at " << offset;
    }
  }
}

TEST_P(FftGuard, AutoLeavesWhatTheGuardCannotSee) {
  Pixels stripes = flat({1000, 400}, 1, kFloat);
  for (int y = 0; y < 400; y += 2) std::fill_n(stripes.samples.begin() + y * 1000L, 1000, 1e9);
  EXPECT_NEAR(
      pixels_of(gaussian_blur(image_of(stripes, device()), 60, {.sigma_y = 0})).samples[1500], 1,
      2e-6);

  Pixels edge = flat({1200, 600}, 3, PixelType::uint16);
  std::fill_n(edge.samples.begin(), 1200 * 50, 65535);
  const Pixels truncated =
      pixels_of(gaussian_blur(image_of(edge, device()), 60, {.rounding = Rounding::toward_zero}));
  EXPECT_EQ(std::count(truncated.samples.begin() + 1200L * 300, truncated.samples.end(), 3),
            1200 * 300);
}

TEST_P(FftGuard, ASaturatedBlockOfIntegersStaysOutOfFloatResults) {
  Random random(12);
  for (const auto& [type, block] :
       {std::pair(PixelType::uint16, 65535), {PixelType::int16, -32768}}) {
    Pixels input = flat({300, 300}, 1, type);
    std::fill_n(input.samples.begin(), 300 * 40, block);
    const Pixels result = transformed(input, blur(random, 31, 31, false), device());
    const auto [lowest, highest] =
        std::ranges::minmax(std::span(result.samples).subspan(300L * 55));
    EXPECT_NEAR(lowest, 1, 2e-6);
    EXPECT_NEAR(highest, 1, 2e-6);
  }
}

// Masks are dilated so, and weights for a normalised blur.
TEST_P(FftGuard, ABlurOfZerosIsZero) {
  for (const int radius : {7, 50}) {
    const Table disc = disc_of(radius);
    for (const auto& [type, value] :
         {std::pair(kFloat, 1), {kFloat, -1}, {PixelType::uint8, 255}}) {
      Pixels mask = flat({500, 400}, 0, type);
      for (int y = 150; y < 220; ++y) std::fill_n(mask.samples.begin() + y * 500L + 200, 90, value);
      const auto zeros = [](const Pixels& pixels) { return std::ranges::count(pixels.samples, 0); };
      EXPECT_EQ(
          zeros(transformed(mask, disc, device())),
          zeros(correlated(mask, disc, device(), {.dtype = kFloat, .method = Method::direct})))
          << radius << " on " << value;
    }
  }
}

TEST_P(FftGuard, APictureOnBlackKeepsTheBoundAndItsZeros) {
  Random random(15);
  Pixels picture = noise(random, {330, 200}, 0.99, 1);
  for (std::size_t i = 0; i < picture.samples.size(); ++i) {
    if (i % 330 > 110 + i / 330 / 2) picture.samples[i] = 0;
  }
  for (const auto& [side, gain] : {std::pair(13, 1.0), {41, 1.0}, {13, 1e45}}) {
    if (gain > 1) {
      for (double& sample : picture.samples) sample *= 0x1p-50;
    }
    Filter filter = {filled(side, side, 0)};
    for (auto& row : filter.taps) row = random.reals(side, 0.1 * gain, gain);
    const Pixels expected = apply(filter, picture);
    const Pixels result = transformed(picture, Kernel(filter.taps, filter.kernel), device());
    EXPECT_TRUE(same_pixels(result, expected));
    EXPECT_EQ(std::ranges::count(result.samples, 0), std::ranges::count(expected.samples, 0));
  }
}

TEST_P(FftGuard, AFaintStarBesideABrightOneKeepsItsLight) {
  Random random(16);
  Pixels stars = flat({300, 200}, 0, kFloat);
  stars.samples[50 * 300 + 40] = 4000;
  stars.samples[50 * 300 + 110] = 1;
  const Pixels result = transformed(stars, blur(random, 63, 63, false), device());
  EXPECT_NEAR(result.samples[50 * 300 + 110] * 63 * 63, 1, 0.4);
}

TEST_P(FftGuard, AHotPixelErasesNoFaintObject) {
  Pixels counts = flat({200, 200}, 0, kFloat);
  paint(counts, 0, 0, 20, 20, 1);
  paint(counts, 60, 60, 1, 1, 1);
  paint(counts, 5, 5, 1, 1, 4000);
  const Pixels result = transformed(counts, disc_of(10), device());
  EXPECT_NEAR(result.samples[60 * 200 + 60], 0.5, 0.1);
}

// No cell holds the faint row without a loud one.
TEST_P(FftGuard, AFaintRowBetweenLoudOnesAndZerosKeepsItsLight) {
  for (int edge = 100; edge < 108; ++edge) {
    Pixels input = flat({300, 300}, 0, kFloat);
    paint(input, 0, 0, 300, edge, 1e5);
    paint(input, 0, edge, 300, 1, 0.01);
    Table taps = filled(21, 21, 1);
    taps[10][10] = -1;
    EXPECT_NEAR(transformed(input, taps, device()).samples[(edge + 10) * 300 + 150], 0.21, 1e-6)
        << edge;
  }
}

double faint_value(PixelType type) { return type == kFloat ? 0x1p-13 : 1; }

/// Ground with rectangles of zeros, NaN and faint values, and specks that are not finite.
Pixels patchwork(Random& random, const Shape& shape, PixelType type) {
  const bool is_real = type == kFloat;
  Pixels pixels =
      noise(random, shape, type == PixelType::uint16 ? 0 : random.one_of({0, -30000}), 30000);
  pixels.type = type;
  const auto width = static_cast<int>(shape.width);
  const auto height = static_cast<int>(shape.height * shape.batch);
  for (int count = random.between(1, 5); count > 0; --count) {
    const int x = random.between(0, 1) * random.between(0, width - 1);
    const int y = random.between(0, height - 1);
    paint(pixels, x, y, random.between(1, width - x), random.between(1, height - y),
          random.one_of({0.0, 0.0, 0.0, faint_value(type), is_real ? std::nan("") : 0}));
  }
  for (int count = is_real ? random.between(0, 3) : 0; count > 0; --count)
    pixels.samples[random.between(0, static_cast<int>(shape.samples()) - 1)] =
        random.one_of<double>({NAN, NAN, INFINITY});
  if (!is_real)
    std::ranges::transform(pixels.samples, pixels.samples.begin(),
                           [](double x) { return std::trunc(x); });
  return pixels;
}

/// The bound is that of each window's own samples, so windows of zeros must give 0.
void check_windows(Device device, const Pixels& input, const Kernel& kernel, const Kernel& ones,
                   FilterOptions options) {
  const Pixels result = transformed(input, kernel, device, options);
  options.method = Method::direct;
  const Pixels expected = correlated(input, kernel, device, options);
  // A window's total then tells which of the three its largest sample is.
  constexpr double kGround = 1e6;
  const double faint = faint_value(input.type);
  Pixels classes = input;
  classes.type = kFloat;
  for (double& sample : classes.samples)
    sample = sample == 0 ? 0 : std::abs(sample) <= faint ? 1 : kGround;
  const Pixels totals = correlated(classes, ones, device, options);
  for (std::size_t i = 0; i < result.samples.size(); ++i) {
    const double peak =
        totals.samples[i] < kGround / 2 ? faint * std::min(totals.samples[i], 1.0) : 30000;
    const double bound = 2e-6 * kernel.width() * kernel.height() * peak;
    const double actual = result.samples[i];
    const double wanted = expected.samples[i];
    ASSERT_TRUE(actual == wanted || std::abs(actual - wanted) <= bound ||
                (std::isnan(actual) && std::isnan(wanted)))
        << "sample " << i << " is " << actual << ", not " << wanted;
  }
}

TEST_P(FftGuard, EachWindowOfAPatchworkIsAsDirectSumsGiveIt) {
  Random random(17);
  for (int round = 0; round < 120; ++round) {
    const int width = round % 10 == 0 ? random.between(200, 420) : random.between(7, 60);
    const int height = round % 10 == 1 ? random.between(200, 420) : random.between(7, 40);
    const Shape shape = {width + random.between(0, 400), height + random.between(0, 300),
                         random.between(1, 4), random.between(1, 2)};
    const Pixels input =
        patchwork(random, shape,
                  random.one_of({kFloat, kFloat, kFloat, PixelType::uint16, PixelType::int16}));
    const KernelOptions placed = {
        .anchor = Anchor{random.between(0, width - 1), random.between(0, height - 1)}};
    const double lowest = random.one_of({0.1, -1.0});
    Table taps(height);
    std::ranges::generate(taps, [&] { return random.reals(width, lowest, 1); });
    if (round % 4 == 0) std::fill_n(taps[0].begin(), width / 2, 0);
    const Kernel kernel = round % 3 == 0
                              ? Kernel::separable(taps[0], random.reals(height, lowest, 1), placed)
                              : Kernel(taps, placed);
    SCOPED_TRACE(round);
    check_windows(device(), input, kernel, Kernel(filled(width, height, 1), placed),
                  {.border = kBorders[random.between(0, 4)],
                   .extent = random.one_of({Extent::same, Extent::valid, Extent::full}),
                   .dtype = kFloat});
  }
}

TEST_P(FftGuard, ANaNGivesZerosInIntegers) {
  Random random(18);
  Pixels input = flat({400, 300, 3}, 9, kFloat);
  input.samples[(150 * 400 + 200) * 3 + 1] = std::nan("");
  for (const Method method : {Method::automatic, Method::fft}) {
    const Pixels result = transformed(input, blur(random, 41, 31, false), device(),
                                      {.dtype = PixelType::uint8, .method = method});
    EXPECT_EQ(std::ranges::count(result.samples, 0), 41 * 31);
    EXPECT_EQ(std::ranges::count(result.samples, 9), 400 * 300 * 3 - 41 * 31);
  }
}

// Direct sums would differ from the transform's in their last bits.
TEST_P(FftGuard, NaNsAndSignedSamplesBesideZerosSpoilNothing) {
  Random random(19);
  Pixels input = noise(random, {600, 400}, -1, 1);
  paint(input, 300, 200, 5, 5, 0);
  Pixels holed = input;
  paint(holed, 300, 200, 5, 5, std::nan(""));
  for (const Kernel& kernel : {Kernel(disc_of(31)), Kernel(random.table(63, 63, -9, 9))}) {
    Pixels expected =
        transformed(input, kernel, device(), {.border = Border::constant, .method = Method::fft});
    paint(expected, 300 - 31, 200 - 31, 67, 67, std::nan(""));
    EXPECT_TRUE(
        same_pixels(transformed(holed, kernel, device(), {.border = Border::constant}), expected));
  }
}

TEST_P(FftGuard, ASoftEdgeOnBlackSpoilsNothingUnderADisc) {
  Pixels sprite = flat({600, 400}, 0, kFloat);
  for (int step = 0; step < 16; ++step)
    paint(sprite, 200 + step, 120 + step, 200 - 2 * step, 160 - 2 * step, 1 + step * step);
  const Pixels result = transformed(sprite, disc_of(40), device());
  const Pixels forced = transformed(sprite, disc_of(40), device(), {.method = Method::fft});
  const auto is_kept_or_zero = [](double sample, double other) {
    return sample == other || (sample == 0 && other < 1);
  };
  EXPECT_TRUE(std::ranges::equal(result.samples, forced.samples, is_kept_or_zero));
}

// Were they summed directly, the two methods would differ in their last bits.
TEST_P(FftGuard, DarkSpecksAndAZeroBorderSpoilNothing) {
  Random random(14);
  Pixels input = noise(random, {600, 400}, 1000, 60000);
  for (int y = 100; y < 106; ++y) {
    std::fill_n(input.samples.begin() + y * 600L + 300, 6, 0);
    std::fill_n(input.samples.begin() + (y + 150) * 600L + 300, 6, 1);
  }
  const Kernel kernel = blur(random, 63, 63, false);
  const auto by = [&](const Pixels& pixels, Extent extent, Method method) {
    return correlated(pixels, kernel, device(),
                      {.border = Border::constant, .extent = extent, .method = method});
  };
  EXPECT_TRUE(same_pixels(by(input, Extent::same, Method::automatic),
                          by(input, Extent::same, Method::fft)));
  std::ranges::replace(input.samples, 1, 0);
  EXPECT_TRUE(same_pixels(by(input, Extent::full, Method::automatic),
                          by(input, Extent::full, Method::fft)));
}

TEST_P(FftGuard, NothingNegativeComesOfNothingNegative) {
  Random random(6);
  for (const PixelType type : {kFloat, PixelType::int16, PixelType::uint8, PixelType::int32}) {
    Pixels stars = flat({500, 300}, -0.0, type);
    for (int star = 0; star < 12; ++star) stars.samples[random.between(0, 149999)] = 200;
    for (const int side : {21, 99}) {
      const Pixels result = correlated(stars, blur(random, side, side, false), device(),
                                       {.dtype = kFloat, .method = Method::fft});
      EXPECT_GE(std::ranges::min(result.samples), 0) << side << " on " << name_of(type);
    }
  }
}

}  // namespace
}  // namespace pixkern::test
