// Filters on the caller's memory, from the caller's threads, and with wrong arguments.
#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <thread>

#include "core/backend.hpp"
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

// The input and the output lie in turn in rows that are 2^30 bytes apart.
TEST_P(Views, OffsetsPassThirtyTwoBits) {
  constexpr std::int64_t kPitch = std::int64_t{1} << 30;
  Image memory(PixelType::uint8, {1 << 16, (1 << 15) + 1}, device());
  for (const PixelType type : {PixelType::uint8, PixelType::float32}) {
    const Pixels pixels = Random(3).pixels({300, 3}, type);
    const View spread(memory.view().data, type, pixels.shape, device(), kPitch);
    Image packed(type, pixels.shape, device());
    for (const Filter& filter : {uneven_blur(3), Filter{filled(3, 3, 1), kNormalised}}) {
      const Kernel kernel = kernel_of(filter);
      for (const auto& [input, output] :
           {std::pair(spread, packed.view()), std::pair(packed.view(), spread)}) {
        copy(image_of(pixels), input);
        const Correlation job = plan_correlation(stencil_of(kernel, Direction::correlate), input,
                                                 output, filter.options);
        for (const Algorithm algorithm : backend_for(device()).algorithms(job)) {
          copy(image_of(flat(pixels.shape, 0, type)), output);
          ASSERT_TRUE(backend_for(device()).try_correlate(job, algorithm));
          EXPECT_TRUE(same_pixels(pixels_of(output), apply(filter, pixels)));
        }
      }
    }
  }
}

// Past 2^32, the GPU's paired kernel must leave the job to the other.
TEST_P(Views, TheBilateralFilterTakesAnyPitch) {
  const Pixels pixels = Random(3).pixels({300, 2});
  const Pixels expected = apply(reference::BilateralFilter{1, 50}, pixels);
  Image memory(PixelType::uint8, {1 << 16, (1 << 16) + 1}, device());
  for (const std::int64_t pitch : {std::int64_t{3} << 30, (std::int64_t{1} << 32) + 16}) {
    const View spread(memory.view().data, pixels.type, pixels.shape, device(), pitch);
    const auto row_by_row = [](const ConstView& from, const View& to) {
      for (int y = 0; y < 2; ++y)
        copy({from.row(y), from.type, {300, 1}, from.device},
             {to.row(y), to.type, {300, 1}, to.device});
    };
    Image packed = image_of(pixels, device());
    row_by_row(packed, spread);
    EXPECT_TRUE(same_pixels(pixels_of(bilateral(spread, 1, 50)), expected));
    bilateral(packed, spread, 1, 50);
    row_by_row(spread, packed);
    EXPECT_TRUE(same_pixels(pixels_of(packed), expected));
  }
}

// One block, repeated down a whole image of that size. Wrapped, its result repeats too.
TEST_P(Views, AnImagePastTwoGibibytes) {
  if (device() == Device::cpu() && std::getenv("PIXKERN_LARGE_TESTS") == nullptr)
    GTEST_SKIP() << "it needs 5 GiB; set PIXKERN_LARGE_TESTS=1";
  const Pixels block = Random(6).pixels({40000, 50});
  const Image pattern = image_of(block, device());
  constexpr std::int64_t kRepeats = 1100;
  Image input(PixelType::uint8, {40000, 50 * kRepeats}, device());
  for (std::int64_t i = 0; i < kRepeats; ++i)
    copy(pattern, input.view().crop(0, 50 * i, 40000, 50));
  for (Filter filter : {uneven_blur(3), Filter{filled(15, 15, 1), kNormalised}}) {
    filter.options.border = Border::wrap;
    const Image output = correlate(input, kernel_of(filter), filter.options);
    const Pixels expected = apply(filter, block);
    for (const std::int64_t i : {std::int64_t{0}, kRepeats - 27, kRepeats - 1}) {
      EXPECT_TRUE(same_pixels(pixels_of(output.view().crop(0, 50 * i, 40000, 50)), expected));
    }
  }
}

TEST_P(Views, ARowPastTwoGibibytes) {
  if (device() == Device::cpu() && std::getenv("PIXKERN_LARGE_TESTS") == nullptr)
    GTEST_SKIP() << "it needs 5 GiB; set PIXKERN_LARGE_TESTS=1";
  Image input(PixelType::uint8, {(1 << 27) + 200, 1, 4}, device());
  Image output(PixelType::int32, input.shape(), device());
  const auto end_of = [](Image& image, int width) {
    return image.view().crop(image.shape().width - width, 0, width, 1);
  };
  const Pixels pixels = Random(7).pixels({300, 1, 4});
  copy(image_of(pixels), end_of(input, 300));
  const Filter filter = {filled(3, 3, 2), {}, {.dtype = PixelType::int32}};
  Image expected = image_of(apply(filter, pixels));
  const Kernel kernel = kernel_of(filter);
  const Correlation job =
      plan_correlation(stencil_of(kernel, Direction::correlate), input, output, filter.options);
  for (const Algorithm algorithm : backend_for(device()).algorithms(job)) {
    copy(image_of(flat({299, 1, 4}, 0, PixelType::int32)), end_of(output, 299));
    ASSERT_TRUE(backend_for(device()).try_correlate(job, algorithm));
    EXPECT_TRUE(same_pixels(pixels_of(end_of(output, 299)), pixels_of(end_of(expected, 299))));
  }
}

TEST_P(Views, ManyThreadsShareOneKernel) {
  const Filter filters[] = {
      uneven_blur(9),
      {outer_product(Random(1).reals(31, 0, 1), Random(2).reals(21, 0, 1)), kNormalised},
      uneven_blur(33)};
  for (const Filter& filter : filters) {
    const Kernel kernel = kernel_of(filter);
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int seed = 0; seed < 8; ++seed) {
      threads.emplace_back([&, seed] {
        const Pixels pixels = Random(seed).pixels({150, 40}, kPixelTypes[seed % 5]);
        const Pixels expected = apply(filter, pixels);
        const Stream stream(device());
        const Image input(image_of(pixels), device(), stream);
        for (int i = 0; i < 10; ++i) {
          ASSERT_TRUE(same_pixels(
              pixels_of(correlate(input, kernel, {.stream = stream}).to(Device::cpu())), expected));
        }
      });
    }
  }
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
  for (int index = 0; index < 5 * 250; ++index) {
    const Filter filter =
        index % 2 == 0 ? uneven_blur(3) : Filter{filled(index % 99 + 1, 3, 1), kNormalised};
    const Pixels pixels = Random(index).pixels({index / 5 + 1, 2}, kPixelTypes[index % 5]);
    const View first(memory + page, pixels.type, pixels.shape);
    const View last(memory + 2 * page - 2 * first.row_bytes(), pixels.type, pixels.shape);
    for (const auto& [input, output] : {std::pair(first, last), std::pair(last, first)}) {
      copy(image_of(pixels), input);
      correlate(input, output, kernel_of(filter));
      ASSERT_TRUE(same_pixels(pixels_of(output), apply(filter, pixels)));
    }
  }
  munmap(memory, 3 * page);
}

TEST(HostViews, AnyStridesArePacked) {
  for (int index = 0; index < 20; ++index) {
    const int channels = index % 4 + 1;
    const Pixels pixels = Random(index).pixels({70, 131, channels, 2}, kPixelTypes[index % 5]);
    const Image image = image_of(pixels);
    const ConstView view = image;
    const std::int64_t size = size_of(view.type);
    // Transposed, with the channels in reverse.
    Image turned(view.type, {131, 70, channels, 2});
    copy_strided(view.row(0) + (channels - 1) * size,
                 {view.image_stride, channels * size, view.row_stride, -size}, turned);
    Pixels expected = {turned.shape(), {}, view.type};
    for (int at = 0; at < 2 * 70 * 131; ++at) {
      const int from = at / (70 * 131) * 70 * 131 + at % 131 * 70 + at / 131 % 70;
      for (int c = channels - 1; c >= 0; --c)
        expected.samples.push_back(pixels.samples[from * channels + c]);
    }
    EXPECT_TRUE(same_pixels(pixels_of(turned), expected));
  }
}

TEST(HostViews, AnyThreadLimitGivesTheSamePixels) {
  set_thread_limit(1);
  EXPECT_EQ(thread_limit(), 1);
  check(Device::cpu(), {Random(5).pixels({1100, 300}), uneven_blur(5)});
  const Image image = image_of(Random(5).pixels({300, 2000}, PixelType::float32));
  const Kernel separable = Kernel::separable(Random(6).reals(9, 0, 1), Random(7).reals(900, 0, 1));
  for (const Kernel& kernel : {kernel_of(uneven_blur(5)), Kernel(filled(31, 31, 1)), separable}) {
    set_thread_limit(1);
    const Pixels alone = pixels_of(correlate(image, kernel));
    set_thread_limit(0);
    EXPECT_TRUE(same_pixels(pixels_of(correlate(image, kernel)), alone));
  }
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

  for (const double fill : {-1.0, 256.0, 0.5, std::nan("")}) {
    EXPECT_THAT(filtering({4, 4}, {.fill = fill}), fails_with("the fill"));
  }
  EXPECT_THAT([&] { correlate(Image(PixelType::float32, {4, 4}), kernel, {.fill = HUGE_VAL}); },
              fails_with("the fill"));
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

TEST(Arguments, WeightingNeedsAlpha) {
  const Image colour(PixelType::float32, {2, 2, 3});
  const Image clear = image_of(flat({2, 2, 4}, 0));
  EXPECT_THAT([&] { premultiply(colour, 1); }, fails_with("premultiply: the image has no alpha"));
  EXPECT_THAT([&] { premultiply(clear, 0); }, fails_with("the unit is 0"));
  EXPECT_THAT([&] { unpremultiply(clear, 1, PixelType::uint8); }, fails_with("use float32"));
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
