// Host pixels that are filtered on another device, and plans.
#include "ops/offload.hpp"

#include <algorithm>

#include "harness.hpp"
#include "ops/named_filters.hpp"

namespace pixkern::test {
namespace {

PIXKERN_ON_EACH_DEVICE(Offload);

/// With the CPU as the other device, this covers the cutting where there is no GPU.
Image correlate_in_portions(const Stencil& stencil, const Image& input,
                            const FilterOptions& options, Device device) {
  const Format result = outline(stencil, input.format(), options).result;
  Image output(result.type, result.shape);
  offload_correlation(plan_correlation(stencil, input, output, options), device);
  return output;
}

TEST_P(Offload, PortionsGiveWhatOneCallDoes) {
  Random random(1);
  const Shape shapes[] = {{1, 1},         {70, 40, 3},       {3001, 700},     {40000, 31, 4},
                          {2, 900000, 1}, {100, 90, 2, 200}, {999, 601, 3, 2}};
  for (int index = 0; index < 35; ++index) {
    SCOPED_TRACE(index);
    const Image input = image_of(random.pixels(shapes[index % 7], kPixelTypes[index % 4]));
    const int height = random.one_of({1, 2, 5, 12});
    const Kernel kernel(random.table(2, height, -3, 9),
                        {Scale::sum(), Anchor{1, random.between(0, height - 1)}});
    const FilterOptions options = {
        .border = kBorders[index % 5],
        .fill = 7,
        .extent = index % 7 == 0 ? Extent::full
                                 : random.one_of({Extent::same, Extent::valid, Extent::full}),
        .dtype = random.one_of({PixelType::uint8, PixelType::int32})};
    const Image result =
        correlate_in_portions(stencil_of(kernel, Direction::correlate), input, options, device());
    EXPECT_TRUE(same_pixels(pixels_of(result), pixels_of(correlate(input, kernel, options))));
  }
}

TEST_P(Offload, AFootprintMayLieFarOutsideTheImage) {
  const Image input = image_of(Random(2).pixels({1500, 1000}, PixelType::uint16));
  const Kernel one = {{1}};
  for (const Border border : kBorders) {
    for (const int dy : {-2500, -600, 600, 2500}) {
      const FilterOptions options = {.border = border, .fill = 9};
      const Stencil moved = {"shift", one.analysed().taps, {0, dy}};
      EXPECT_TRUE(same_pixels(pixels_of(correlate_in_portions(moved, input, options, device())),
                              pixels_of(shift(input, 0, dy, options))));
    }
  }
}

TEST_P(Offload, EachImageKeepsItsOwnSigma) {
  for (const Shape& shape : {Shape{200, 100, 1, 41}, Shape{900, 700, 1, 3}}) {
    const Image input = image_of(Random(3).pixels(shape, PixelType::float32));
    std::vector<double> sigmas = Random(4).reals(static_cast<int>(shape.batch), 0.2, 3);
    sigmas[1] = 0;
    Pixels expected = pixels_of(gaussian_blur(input, sigmas));
    expected.tolerance = 2 * 2e-6 * 1000;  // Each is within the bound.
    const NamedStencil stencil = gaussian_stencil(input.format(), sigmas, {});
    EXPECT_TRUE(
        same_pixels(pixels_of(correlate_in_portions(stencil, input, {}, device())), expected));
  }
}

TEST_P(Offload, ThePublicCallMayWorkInPlaceOnACrop) {
  Image whole = image_of(Random(5).pixels({1400, 1100, 3}));
  const View crop = whole.view().crop(3, 5, 1301, 1001);
  const Pixels expected = pixels_of(box_blur(crop, 7));
  box_blur(crop, crop, 7, {.device = device()});
  EXPECT_TRUE(same_pixels(pixels_of(crop), expected));
}

TEST_P(Offload, RowsPastThePinnedMemoryWork) {
  Image input(PixelType::uint8, {5'000'000, 3, 4});
  for (int y = 0; y < 3; ++y) std::fill_n(input.view().row(y), input.view().row_bytes(), 30 * y);
  const Image result = box_blur(input, {1, 3}, {.border = Border::wrap, .device = device()});
  const std::uint8_t* first = result.view().row(0);
  EXPECT_EQ(std::count(first, first + result.format().bytes(), 30), result.format().bytes());
}

TEST_P(Offload, AFailureLeavesTheDeviceUsable) {
  const Image image = image_of(flat({2000, 2000}, 5));
  const auto refuse = [](const Portion&) { throw Error(Error::Kind::device, "refused"); };
  Image output(image.type(), image.shape());
  const ConstView pixels = image;
  EXPECT_THAT([&] { offload({{&pixels, 1}, output, {}, Border::wrap}, device(), refuse); },
              fails_with("refused"));
  EXPECT_TRUE(same_pixels(pixels_of(box_blur(image, 3, {.device = device()})), pixels_of(image)));
}

TEST(Offloading, NeverRunsSomewhereElse) {
  std::uint8_t pixel = 0;
  EXPECT_THAT(
      [&] { box_blur({&pixel, PixelType::uint8, {1, 1}}, 3, {.device = Device::cuda(99)}); },
      fails_with("cuda:99 is not available"));
  const ConstView on_gpu(&pixel, PixelType::uint8, {1, 1}, Device::cuda());
  EXPECT_THAT([&] { box_blur(on_gpu, 3, {.device = Device::cpu()}); },
              fails_with("only host pixels travel"));
}

TEST(Plans, StateTheResultAndRunLikeTheCall) {
  const Image input = image_of(Random(6).pixels({40, 30, 3}));
  const Format format = input.format();
  const auto expect = [&](const Plan& plan, const Image& expected,
                          const std::vector<int>& footprint) {
    const auto [left, top, width, height] = plan.footprint;
    EXPECT_EQ((std::vector{left, top, width, height}), footprint);
    Image output(plan.result.type, plan.result.shape);
    plan.run(input, output);
    EXPECT_TRUE(same_pixels(pixels_of(output), pixels_of(expected)));
  };
  const Table taps = Random(7).table(4, 3, -1, 1);
  const FilterOptions full = {.extent = Extent::full};
  const GaussianOptions flat_valid = {.sigma_y = 0, .radius = 4, .extent = Extent::valid};
  expect(plan_correlate(format, taps), correlate(input, taps), {-2, -1, 4, 3});
  expect(plan_convolve(format, taps, full), convolve(input, taps, full), {-3, -2, 4, 3});
  expect(plan_gaussian_blur(format, 1, flat_valid), gaussian_blur(input, 1, flat_valid),
         {0, 0, 9, 9});
  expect(plan_box_blur(format, {5, 2}), box_blur(input, {5, 2}), {-2, -1, 5, 2});
  expect(plan_sobel(format, Axis::y), sobel(input, Axis::y), {-1, -1, 3, 3});
  expect(plan_shift(format, 7, -0.5), shift(input, 7, -0.5), {-7, -2, 1, 6});
}

TEST(Plans, RefuseOtherFormats) {
  Image batch(PixelType::uint8, {8, 8, 1, 3});
  const Plan plan = plan_gaussian_blur(batch.format(), {1.0, 2.0, 3.0});
  const View two = batch.view().images(1, 2);
  EXPECT_THAT([&] { plan.run(two, two); }, fails_with("the plan is for 3 of 8x8 uint8"));
  Image wide(PixelType::int16, batch.shape());
  EXPECT_THAT([&] { plan.run(batch, wide); }, fails_with("dtype is uint8"));
  EXPECT_THAT([&] { batch.view().images(2, 2); }, fails_with("not within the batch of 3"));
}

}  // namespace
}  // namespace pixkern::test
