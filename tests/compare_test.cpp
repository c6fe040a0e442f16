#include <cmath>
#include <limits>

#include "framed.hpp"

namespace pixkern::test {
namespace {

PIXKERN_ON_EACH_DEVICE(Compare);

Difference plain_difference(const Pixels& a, const Pixels& b) {
  Difference total = {};
  for (std::size_t i = 0; i < a.samples.size(); ++i) {
    const double error = std::abs(a.samples[i] - b.samples[i]);
    total.mean_squared_error += error * error;
    total.largest_error = std::max(total.largest_error, error);
    total.differing_samples += error > 0 ? 1 : 0;
  }
  total.mean_squared_error /= static_cast<double>(a.samples.size());
  return total;
}

TEST_P(Compare, DrawnTypesAndViews) {
  Random random(1);
  for (int i = 0; i < 100; ++i) {
    const PixelType type = kPixelTypes[i % 5];
    const Shape shape = {random.between(1, random.one_of({20, 3000})), random.between(1, 20),
                         random.between(1, 4), random.one_of({1, 3})};
    const Image a = image_of(random.pixels(shape, type));
    Image b = image_of(random.pixels(shape, type));
    copy(a.view().crop(0, 0, shape.width / 2 + 1, 1), b.view().crop(0, 0, shape.width / 2 + 1, 1));
    const Placement placement = {random.between(0, 20), random.between(0, 3), random.between(0, 3)};
    const Difference found =
        compare(Framed(a, placement, device()).view(),
                Framed(b, i % 2 == 0 ? placement : Placement(), device()).view());
    const Difference expected = plain_difference(pixels_of(a), pixels_of(b));
    SCOPED_TRACE(i);
    EXPECT_NEAR(found.mean_squared_error, expected.mean_squared_error,
                size_of(type) < 4 ? 0 : 1e-10 * expected.mean_squared_error);
    EXPECT_EQ(found.largest_error, expected.largest_error);
    EXPECT_EQ(found.differing_samples, expected.differing_samples);
  }
}

TEST_P(Compare, ThePeakFollowsTheType) {
  const auto of = [](double a, double b, PixelType type, std::optional<double> peak = {}) {
    return psnr(image_of(flat({5000, 9}, a, type)), image_of(flat({5000, 9}, b, type)),
                {.peak = peak, .device = device()});
  };
  EXPECT_NEAR(of(0, 255, PixelType::uint8), 0, 1e-12);
  EXPECT_NEAR(of(7, 6, PixelType::uint8), 48.130803608679, 1e-9);
  EXPECT_NEAR(of(0, 65535, PixelType::uint16), 0, 1e-12);
  EXPECT_NEAR(of(-32768, 32767, PixelType::int16, 65535), 0, 1e-12);
  EXPECT_NEAR(of(0.5, 0.25, PixelType::float32), 20 * std::log10(4), 1e-12);
  EXPECT_NEAR(of(10, 20, PixelType::float32, 100), 20, 1e-12);
  EXPECT_EQ(of(3, 3, PixelType::uint8), std::numeric_limits<double>::infinity());
}

TEST_P(Compare, NotANumberShows) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Image a = image_of(row_of({1, kInfinity, NAN}, PixelType::float32), device());
  const Difference found = compare(a, a);
  EXPECT_TRUE(std::isnan(found.psnr) && std::isnan(found.largest_error));
  EXPECT_EQ(found.differing_samples, 1);
  EXPECT_EQ(psnr(a.view().crop(0, 0, 2, 1), a.view().crop(0, 0, 2, 1)), kInfinity);
}

TEST(CompareArguments, NameTheCause) {
  const Image a = image_of(flat({4, 3}, 1));
  EXPECT_THAT([&] { psnr(a, image_of(flat({3, 4}, 1))); }, fails_with("are 4x3 and 3x4"));
  EXPECT_THAT([&] { psnr(a, image_of(flat({4, 3}, 1, PixelType::float32))); },
              fails_with("are uint8 and float32"));
  EXPECT_THAT([&] { psnr(a, a, {.peak = 0}); }, fails_with("the peak is 0"));
}

}  // namespace
}  // namespace pixkern::test
