// Filters on the caller's memory, from the caller's threads, and with wrong arguments.
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <thread>

#include "harness.hpp"

namespace pixkern::test {
namespace {

PIXKERN_ON_EACH_DEVICE(Views);

Filter uneven_blur(int side) {
  return {Random(side).table(side, side, 0, 99), {.scale = Scale::sum()}};
}
Kernel kernel_of(const Filter& filter) { return {filter.taps, filter.kernel}; }

TEST_P(Views, ACropIsTheWholeImage) {
  const Filter filter = uneven_blur(9);
  const Image whole = image_of(Random(1).pixels({400, 90, 3}), device());
  const ConstView crop = whole.view().crop(33, 7, 301, 70);
  EXPECT_TRUE(
      same_pixels(pixels_of(correlate(crop, kernel_of(filter))), apply(filter, pixels_of(crop))));
}

TEST_P(Views, OutputMayOverlapInput) {
  const Filter filter = uneven_blur(5);
  for (const int shift : {0, 3}) {
    Image whole = image_of(Random(2).pixels({600, 300}), device());
    const View input = whole.view().crop(0, 0, 590, 290);
    const View output = whole.view().crop(shift, shift, 590, 290);
    const Pixels expected = apply(filter, pixels_of(input));
    correlate(input, output, kernel_of(filter));
    EXPECT_TRUE(same_pixels(pixels_of(output), expected));
    copy(output, input);
    EXPECT_TRUE(same_pixels(pixels_of(input), expected));
  }
}

TEST_P(Views, OffsetsPassThirtyTwoBits) {
  constexpr std::int64_t kPitch = std::int64_t{1} << 30;
  const Filter filter = uneven_blur(3);
  const Pixels pixels = Random(3).pixels({300, 3});
  Image memory(PixelType::uint8, {1 << 16, (1 << 15) + 1}, device());
  const View input(memory.view().data, PixelType::uint8, pixels.shape, device(), kPitch);
  const View output(input.row(0) + 1024, PixelType::uint8, pixels.shape, device(), kPitch);
  copy(image_of(pixels), input);
  const Image packed = correlate(input, kernel_of(filter));
  EXPECT_TRUE(same_pixels(pixels_of(packed), apply(filter, pixels)));
  correlate(image_of(pixels, device()), output, kernel_of(filter));
  EXPECT_TRUE(same_pixels(pixels_of(output), apply(filter, pixels)));
}

TEST_P(Views, ThreadsOnTheirOwnStreamsDoNotMix) {
  const Image tens = image_of(flat({300, 200}, 10), device());
  const auto multiply = [&](int factor) {
    const Stream stream(device());
    const Kernel kernel = {{1.0 * factor}};
    for (int i = 0; i < 100; ++i) {
      const Image result = correlate(tens, kernel, {.stream = stream}).to(Device::cpu());
      ASSERT_TRUE(same_pixels(pixels_of(result), flat(tens.shape(), 10 * factor)));
    }
  };
  const std::jthread other(multiply, 1);
  multiply(2);
}

// Nothing waits between the calls, and each overwrites what the one before it read.
TEST_P(Views, ChainedCallsKeepTheirOrder) {
  constexpr int kSteps = 100;
  const Pixels pixels = Random(4).pixels({2000, std::int64_t{2} * kSteps});
  for (const int width : {1, 1501}) {
    std::vector<double> row(width);
    row[width / 2] = 1;
    const Kernel roll = Kernel::separable(row, {0, 0, 1});
    Image a = image_of(pixels, device());
    Image b = a.to(device());
    for (int step = 0; step < kSteps; ++step) {
      correlate(a, b, roll, {.border = Border::wrap});
      correlate(b, a, roll, {.border = Border::wrap});
    }
    EXPECT_TRUE(same_pixels(pixels_of(a), pixels));
  }
}

TEST_P(Views, RunningOutOfMemoryLeavesTheDeviceUsable) {
  EXPECT_THAT([] { Image(PixelType::int16, {1 << 24, 1 << 23}, device()); },
              fails_with("no memory"));
  check(device(), {row_of({1, 2}), {{{2}}}}, {2, 4});
}

TEST(HostViews, NothingOutsideIsTouched) {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  auto* memory = static_cast<std::uint8_t*>(
      mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(memory + page, page, PROT_READ | PROT_WRITE), 0);
  const Filter filter = uneven_blur(3);
  for (int width = 1; width < 300; ++width) {
    const Pixels pixels = Random(width).pixels({width, 2});
    const View first(memory + page, PixelType::uint8, pixels.shape);
    const View last(memory + 2 * page - pixels.samples.size(), PixelType::uint8, pixels.shape);
    for (const auto& [input, output] : {std::pair(first, last), std::pair(last, first)}) {
      copy(image_of(pixels), input);
      correlate(input, output, kernel_of(filter));
      ASSERT_TRUE(same_pixels(pixels_of(output), apply(filter, pixels)));
    }
  }
  munmap(memory, 3 * page);
}

TEST(HostViews, AnyThreadLimitGivesTheSamePixels) {
  set_thread_limit(1);
  EXPECT_EQ(thread_limit(), 1);
  check(Device::cpu(), {Random(5).pixels({1100, 300}), uneven_blur(5)});
  set_thread_limit(0);
  EXPECT_THAT([] { set_thread_limit(-1); }, fails_with("negative"));
}

TEST(Arguments, BadInputsAreNamed) {
  const Kernel kernel = kernel_of(uneven_blur(3));
  std::vector<std::uint8_t> bytes(100);
  const auto filtering = [&](Shape shape, const FilterOptions& options = {},
                             std::int64_t stride = 0) {
    return [&, shape, options, stride] {
      convolve(ConstView(bytes.data(), PixelType::uint8, shape, Device::cpu(), stride), kernel,
               options);
    };
  };
  EXPECT_THAT(filtering({0, 4}), fails_with("convolve: the input is empty"));
  EXPECT_THAT(filtering({4, 4, 5}), fails_with("5 channels"));
  EXPECT_THAT(filtering({1 << 29, 1}), fails_with("too large"));
  EXPECT_THAT(filtering({4, 4}, {}, 3), fails_with("row stride"));
  EXPECT_THAT(filtering({9, 2}, {.extent = Extent::valid}),
              fails_with("3x3 kernel is larger than the 9x2"));
  EXPECT_THAT(filtering({4, 4}, {.dtype = PixelType::uint16}), fails_with("use uint8 or int16"));
  for (const double fill : {-1.0, 256.0, 0.5, std::nan("")}) {
    EXPECT_THAT(filtering({4, 4}, {.fill = fill}), fails_with("the fill"));
  }
  EXPECT_THAT([&] { correlate(Image(PixelType::uint16, {4, 4}), kernel); }, fails_with("uint16"));
  EXPECT_THAT([&] { correlate({nullptr, PixelType::uint8, {4, 4}}, kernel); }, fails_with("null"));
}

TEST(Arguments, BadOutputsAreNamed) {
  const Image input(PixelType::uint8, {4, 4});
  std::vector<std::int16_t> shorts(100);
  const auto filtering = [&](View output, const FilterOptions& options = {}) {
    return [&, output, options] { correlate(input, output, Kernel{{1}}, options); };
  };
  const View good(shorts.data(), PixelType::int16, {4, 4});
  EXPECT_THAT(filtering(good.crop(0, 0, 4, 3)), fails_with("is 4x3 but the result is 4x4"));
  EXPECT_THAT(filtering(good, {.dtype = PixelType::uint8}), fails_with("dtype is uint8"));
  EXPECT_THAT(filtering({good.row(0) + 1, good.type, good.shape}), fails_with("multiples of 2"));
  EXPECT_THAT(filtering({good.data, good.type, good.shape, Device::cuda()}),
              fails_with("is on cuda:0"));
  EXPECT_THAT([&] { good.crop(2, 0, 3, 1); }, fails_with("crop"));
}

TEST(Arguments, DevicesAreParsedAndNeverSubstituted) {
  EXPECT_EQ(devices().front().device, Device::parse("cpu"));
  EXPECT_EQ(Device::parse("cuda:12"), Device::cuda(12));
  for (const char* name : {"gpu", "cuda:", "cuda:-1", "cuda:1x"}) {
    EXPECT_THAT([=] { Device::parse(name); }, fails_with("names no device"));
  }
  EXPECT_THAT([] { Image(PixelType::uint8, {4, 4}, Device::cuda(99)); },
              fails_with("cuda:99 is not available"));
}

}  // namespace
}  // namespace pixkern::test
