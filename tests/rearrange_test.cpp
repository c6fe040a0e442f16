// repeat and the shifts, and what else may and may not take complex pixels.
#include <fmt/format.h>

#include "core/view.hpp"
#include "framed.hpp"

namespace pixkern::test {
namespace {

PIXKERN_ON_EACH_DEVICE(Rearrange);

constexpr PixelType kOneOfEachSize[] = {PixelType::uint8, PixelType::int16, PixelType::float32,
                                        PixelType::complex64, PixelType::complex128};

Image random_bits(Random& random, const Format& format) {
  Image image(format.type, format.shape);
  std::generate_n(image.view().row(0), format.bytes(), [&] { return random.between(0, 255); });
  return image;
}

/// Output pixel (x, y) must be input pixel (source(x, width), source(y, height)).
void check_moves(Device device, Random& random, const Format& format, const Plan& plan,
                 auto source_x, auto source_y) {
  const Image input = random_bits(random, format);
  const Shape& shape = plan.result.shape;
  const int pixel = shape.channels * size_of(format.type);
  Bytes expected;
  for (std::int64_t row = 0; row < shape.batch * shape.height; ++row) {
    const std::uint8_t* from =
        input.view().row(source_y(row % shape.height, format.shape.height), row / shape.height);
    for (std::int64_t x = 0; x < shape.width; ++x)
      std::copy_n(from + source_x(x, format.shape.width) * pixel, pixel,
                  std::back_inserter(expected));
  }
  const auto anywhere = [&] {
    return Placement{random.between(0, 17), random.between(0, 17), random.between(0, 5)};
  };
  for (const bool is_packed : {true, false}) {
    SCOPED_TRACE(fmt::format("{} {} to {}, packed {}", describe(format.shape), name_of(format.type),
                             describe(shape), is_packed));
    const Framed from(input, is_packed ? Placement{} : anywhere(), device);
    const Framed to(plan.result, is_packed ? Placement{} : anywhere(), device);
    plan.run(from.view(), to.view());
    ASSERT_TRUE(bytes_of(to.view()) == expected);
    ASSERT_TRUE(to.sentinels_are_intact());
  }
}

void for_each_format(Random& random, auto check) {
  for (const PixelType type : kOneOfEachSize) {
    for (int channels = 1; channels <= kMaxChannels; ++channels) {
      for (const int width : {1, 2, 7, 32, 61, random.between(64, 200), random.between(256, 300)})
        check(Format{type,
                     {width, random.one_of({1, 2, 5, 19, 70}), channels, random.between(1, 2)}});
    }
  }
}

TEST_P(Rearrange, WorkedCases) {
  const Image five = image_of(row_of({0, 1, 2, 3, 4}), device());
  EXPECT_TRUE(same_pixels(pixels_of(fftshift(five)), row_of({3, 4, 0, 1, 2})));
  EXPECT_TRUE(same_pixels(pixels_of(ifftshift(five)), row_of({2, 3, 4, 0, 1})));
  EXPECT_TRUE(same_pixels(pixels_of(repeat(image_of(row_of({1, 2, 3}), device()), 3)),
                          row_of({1, 1, 1, 2, 2, 2, 3, 3, 3})));
}

TEST_P(Rearrange, ShiftsMoveEveryType) {
  Random random(1);
  const auto forth = [](std::int64_t i, std::int64_t size) { return (i + size - size / 2) % size; };
  const auto back = [](std::int64_t i, std::int64_t size) { return (i + size / 2) % size; };
  for_each_format(random, [&](const Format& format) {
    check_moves(device(), random, format, plan_fftshift(format), forth, forth);
    check_moves(device(), random, format, plan_ifftshift(format), back, back);
  });
}

TEST_P(Rearrange, RepeatMovesEveryType) {
  Random random(2);
  const auto over = [](int copies) {
    return [copies](std::int64_t i, std::int64_t /*size*/) { return i / copies; };
  };
  for_each_format(random, [&](const Format& format) {
    for (const int x : {2, random.one_of({1, 3, 4, 5, 17})}) {
      const int y = random.between(1, 3);
      check_moves(device(), random, format, plan_repeat(format, x, y), over(x), over(y));
    }
  });
  for (const Format& format :
       {Format{PixelType::uint8, {3, 200'000}}, {PixelType::uint8, {200'001, 1}}})
    check_moves(device(), random, format, plan_repeat(format, 2, 3), over(2), over(3));
  const Format dot = {PixelType::uint8, {1, 1, 3}};
  check_moves(device(), random, dot, plan_repeat(dot, 1000, 99), over(1000), over(99));
}

TEST_P(Rearrange, WorksInPlaceAndFromTheHost) {
  Random random(3);
  const Image host = random_bits(random, {PixelType::complex128, {33, 21, 2}});
  Image image = host.to(device());
  fftshift(image, image);
  const Image back = ifftshift(image.to(Device::cpu()), {.device = device()});
  EXPECT_EQ(back.device(), Device::cpu());
  EXPECT_TRUE(bytes_of(back) == bytes_of(host));
}

TEST(RearrangeErrors, NameTheirCause) {
  Image image(PixelType::uint8, {4, 4});
  Image floats(PixelType::float32, {4, 4});
  EXPECT_THAT([&] { repeat(image, 0); }, fails_with("repeat: x is 0"));
  EXPECT_THAT([&] { repeat(image, 1, -1); }, fails_with("y is -1"));
  EXPECT_THAT([&] { repeat(image, 1 << 30); }, fails_with("the result is too large"));
  EXPECT_THAT([&] { repeat(image, image, 2); }, fails_with("the result is 8x4"));
  EXPECT_THAT([&] { fftshift(image, floats); }, fails_with("the result has uint8"));
  EXPECT_THAT([&] { plan_fftshift(image.format()).run(floats, image); },
              fails_with("another plan"));
}

TEST(ComplexPixels, AreCopiedAtAnyStrides) {
  Random random(4);
  for (const PixelType type : {PixelType::complex64, PixelType::complex128}) {
    const Image image = random_bits(random, {type, {2, 1, 3}});
    const std::int64_t size = size_of(type);
    Image flipped(type, image.shape());
    copy_strided(image.view().row(0) + 3 * size, {0, 0, -3 * size, size}, flipped);
    EXPECT_TRUE(bytes_of(flipped) == bytes_of(fftshift(image)));
  }
}

TEST(ComplexPixels, AreRefusedWhereTheyWouldBeReadAsReal) {
  for (const PixelType type : {PixelType::complex64, PixelType::complex128}) {
    Image complex(type, {8, 8, 2});
    Image real(PixelType::float32, complex.shape());
    const auto refused = fails_with(fmt::format("is {}; use a real type", name_of(type)));
    const Kernel kernel({{1, 1}});
    EXPECT_THAT([&] { correlate(complex, kernel); }, refused);
    EXPECT_THAT([&] { convolve(real, complex, kernel); }, refused);
    EXPECT_THAT([&] { gaussian_blur(real, 1.0, {.dtype = type}); }, refused);
    EXPECT_THAT([&] { plan_sobel(complex.format(), Axis::x); }, refused);
    EXPECT_THAT([&] { plan_box_blur(real.format(), 3, {.dtype = type}); }, refused);
    EXPECT_THAT([&] { shift(complex, 1, 0); }, refused);
    EXPECT_THAT([&] { bilateral(complex, 1, 1); }, refused);
    EXPECT_THAT([&] { bilateral(real, 1, 1, {.guide = complex.view()}); }, refused);
    EXPECT_THAT([&] { premultiply(complex, 1); }, refused);
    EXPECT_THAT([&] { unpremultiply(real, 1, type); }, refused);
    EXPECT_THAT([&] { phase_correlate(real, complex); }, refused);
    EXPECT_THAT([&] { check_writable("spectrum.png", type, complex.shape()); },
                fails_with("use .npy"));
  }
}

}  // namespace
}  // namespace pixkern::test
