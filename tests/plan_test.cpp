// Host-side planning and arithmetic, which need no GPU.
#include <cmath>

#include "core/backend.hpp"
#include "core/border.hpp"
#include "cuda/band_plan.hpp"
#include "harness.hpp"
#include "ops/correlate.hpp"

namespace pixkern::test {
namespace {

TEST(Kernels, SeparabilityIsExact) {
  EXPECT_TRUE(Kernel({{1, 2, 1}, {2, 4, 2}, {1, 2, 1}}).is_separable());
  EXPECT_TRUE(Kernel({{0, 0}, {-6, 9}, {4, -6}}).is_separable());
  EXPECT_TRUE(Kernel({{0, 0}, {0, 0}}).is_separable());
  EXPECT_FALSE(Kernel({{0, 1}, {1, 0}}).is_separable());
  // Its determinant is -1.
  EXPECT_FALSE(Kernel({{65535, 65534}, {65534, 65533}}).is_separable());
  Random random(1);
  for (int i = 0; i < 200; ++i) {
    const Table taps = outer_product(random.taps(5, -255, 255), random.taps(4, -255, 255));
    EXPECT_TRUE(Kernel(taps).is_separable());
  }
}

TEST(Kernels, ScaleAndAnchor) {
  const KernelOptions normalised = {.scale = Scale::sum()};
  EXPECT_EQ(Kernel({{1, 2}}).scale(), 1);
  EXPECT_EQ(Kernel({{-1, -2}}, normalised).scale(), 3);
  EXPECT_EQ(Kernel({{-1, -2}}, normalised).gain(), -1);
  EXPECT_EQ(Kernel({{-1, 1}}, normalised).scale(), 1);
  const Kernel even = Kernel::separable({1, 1, 1, 1}, {1, 1, 1}, normalised);
  EXPECT_EQ(even.scale(), 12);
  EXPECT_EQ(even.anchor().x, 2);
  EXPECT_EQ(even.anchor().y, 1);
}

TEST(Kernels, BadOnesAreNamed) {
  const auto making = [](const Table& taps, const KernelOptions& options = {}) {
    return [=] { return Kernel(taps, options); };
  };
  EXPECT_THAT(making({}), fails_with("no taps"));
  EXPECT_THAT(making({{1, 2}, {3}}), fails_with("row 1 has 2 taps but row 2 has 1"));
  for (const double tap : {0.5, 65536.0, -65536.0, HUGE_VAL, std::nan("")}) {
    EXPECT_THAT(making({{tap}}), fails_with("not a whole number within"));
  }
  EXPECT_THAT(making({{1}}, {.scale = 0}), fails_with("scale is 0"));
  EXPECT_THAT(making({{1}}, {.scale = 1.5}), fails_with("scale 1.5"));
  EXPECT_THAT(making({{1, 2}}, {.anchor = Anchor{2, 0}}), fails_with("anchor (2, 0)"));
  EXPECT_THAT(making({std::vector<double>(65536)}), fails_with("too many"));
  const std::vector<double> heavy(4000, 65535);
  EXPECT_THAT([&] { Kernel::separable(heavy, heavy); }, fails_with("add up to"));
}

TEST(Arithmetic, BordersFoldAsDefined) {
  for (const Border border : kBorders) {
    for (int size = 1; size < 8; ++size) {
      for (int index = -40; index < 40; ++index) {
        ASSERT_EQ(Axis(size, border).fold(index),
                  reference::source_index(index, size, border).value_or(kFilled));
      }
    }
  }
}

// A reciprocal errs most on the largest sums, and first where the quotient steps.
void check_divider(int scale, Rounding rounding) {
  const Divider<std::int32_t> divider(scale, rounding);
  const std::int64_t largest = kHighest<std::int32_t> - scale;
  ASSERT_TRUE(Divider<std::int32_t>::covers(largest, scale));
  const std::int64_t top = largest / scale * scale;
  for (const std::int64_t step :
       {std::int64_t{0}, std::int64_t{scale / 2}, top - scale / 2, top, largest}) {
    for (auto sum = std::max<std::int64_t>(step - 2, 0); sum <= std::min(step + 2, largest);
         ++sum) {
      ASSERT_EQ(divide<std::int16_t>(static_cast<std::int32_t>(-sum), divider),
                reference::rounded_quotient(-sum, scale, rounding))
          << -sum << " / " << scale;
    }
  }
}

TEST(Arithmetic, ReciprocalsAreExact) {
  Random random(2);
  for (const Rounding rounding : {Rounding::nearest, Rounding::toward_zero}) {
    for (int scale = 1; scale < 70000; ++scale) check_divider(scale, rounding);
    for (int bits = 2; bits < 31; ++bits) {
      for (const int step : {-1, 0, 1}) check_divider((1 << bits) + step, rounding);
    }
    for (int i = 0; i < 10000; ++i) check_divider(random.between(1, kHighest<int> - 1), rounding);
  }
}

/// Calls `inspect` with the job for an image of that shape.
auto with_job(const Kernel& kernel, Shape shape, Device device, auto inspect) {
  Image image(PixelType::uint8, shape, device);
  const FilterOptions options;
  return inspect(plan_correlation(Direction::correlate, image, image, kernel, options));
}

cuda::BandShape band_shape(const Kernel& kernel, int channels = 1) {
  return with_job(kernel, {1, 1, channels}, Device::cpu(),
                  [](const Correlation& job) { return cuda::BandShape(job); });
}

TEST(Bands, TakeNoMoreThanTheyNeed) {
  EXPECT_EQ(band_shape({{-128, 127}}).digits, 1);
  EXPECT_EQ(band_shape({{128}}).digits, 2);
  EXPECT_EQ(band_shape({{-129}}).digits, 2);
  EXPECT_EQ(band_shape({{32639}}).digits, 2);
  EXPECT_EQ(band_shape({{32640}}).digits, 3);
  EXPECT_EQ(band_shape(Random(1).table(17, 1, 1, 9)).line_bytes, 32);
  EXPECT_EQ(band_shape(Random(1).table(18, 1, 1, 9)).line_bytes, 48);
  EXPECT_EQ(band_shape(Random(1).table(5, 1, 1, 9), 4).line_bytes, 32);
}

TEST(Bands, DigitsAddUpToTheTaps) {
  const Table taps = Random(3).table(7, 4, -65535, 65535);
  with_job(taps, {1, 1, 3}, Device::cpu(), [&](const Correlation& job) {
    const cuda::BandShape shape(job);
    const std::vector<std::int8_t> lines = band_lines(job, shape);
    for (int y = 0; y < shape.rows; ++y) {
      for (int x = 1 - cuda::kBandOutputs; x < shape.line_bytes; ++x) {
        int tap = 0;
        for (int digit = 0; digit < shape.digits; ++digit)
          tap = 256 * tap + lines.at(shape.line(digit, y) + x);
        EXPECT_EQ(tap, x >= 0 && x < job.span() && x % 3 == 0 ? taps[y][x / 3] : 0);
      }
    }
  });
}

Algorithm choice(const Kernel& kernel, Device device) {
  return with_job(kernel, {64, 64}, device, [&](const Correlation& job) {
    return backend_for(device).algorithms(job).front();
  });
}

TEST(Choice, TheCpuUsesTheFactorsOfADenseKernel) {
  EXPECT_EQ(choice(Table(9, std::vector<double>(9, 1)), Device::cpu()), Algorithm::separable);
  EXPECT_EQ(choice(Random(4).table(9, 9, 0, 9), Device::cpu()), Algorithm::dense);
}

}  // namespace
}  // namespace pixkern::test
