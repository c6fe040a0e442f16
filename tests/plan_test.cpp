// Host-side planning and arithmetic, which need no GPU.
#include <cmath>
#include <numeric>

#include "core/backend.hpp"
#include "core/border.hpp"
#include "cuda/band_plan.hpp"
#include "cuda/choice.hpp"
#include "cuda/match/choice.hpp"
#include "harness.hpp"
#include "ops/match.hpp"
#include "ops/named_filters.hpp"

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

TEST(Kernels, RealTapsAreSeparableToTheLastBitsOfAFloat) {
  Random random(2);
  for (int i = 0; i < 200; ++i) {
    Table taps = outer_product(random.reals(5, -1, 1), random.reals(4, -1, 1));
    for (auto& row : taps) {
      for (double& tap : row) tap = static_cast<float>(tap);
    }
    EXPECT_TRUE(Kernel(taps).is_separable());
    taps[1][2] *= 1 + 1e-6;
    EXPECT_FALSE(Kernel(taps).is_separable());
  }
}

TEST(Kernels, WholeTapsAndScalesAreExact) {
  EXPECT_TRUE(Kernel({{-65535, 3}}, {.scale = -7}).is_exact());
  EXPECT_FALSE(Kernel({{65536, 2}}).is_exact());
  EXPECT_FALSE(Kernel({{0.5, 1}}).is_exact());
  EXPECT_FALSE(Kernel({{1}}, {.scale = 1.5}).is_exact());
}

TEST(Kernels, ScaleAndAnchor) {
  EXPECT_EQ(Kernel({{1, 2}}).scale(), 1);
  EXPECT_EQ(Kernel({{-1, -2}}, kNormalised).scale(), 3);
  EXPECT_EQ(Kernel({{-1, -2}}, kNormalised).gain(), -1);
  EXPECT_EQ(Kernel({{-1, 1}}, kNormalised).scale(), 1);
  EXPECT_EQ(Kernel({{0.1, 0.2, -0.3}}, kNormalised).scale(), 1);
  EXPECT_EQ(Kernel({{0.25, 0.5}}, kNormalised).scale(), 0.75);
  const Kernel even = Kernel::separable({1, 1, 1, 1}, {1, 1, 1}, kNormalised);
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
  for (const double value : {HUGE_VAL, std::nan("")}) {
    EXPECT_THAT(making({{value}}), fails_with("use finite numbers"));
    EXPECT_THAT(making({{1}}, {.scale = value}), fails_with("use a finite number"));
  }
  EXPECT_THAT(making({{1}}, {.scale = 0}), fails_with("scale is 0"));
  EXPECT_THAT(making({{1}}, {.scale = 1e-300}), fails_with("within 1e+100"));
  EXPECT_THAT(making({{1, 2}}, {.anchor = Anchor{2, 0}}), fails_with("anchor (2, 0)"));
  EXPECT_THAT(making({std::vector<double>(65536)}), fails_with("too many"));
  const std::vector<double> heavy(4000, 65535);
  EXPECT_THAT([&] { Kernel::separable(heavy, heavy); }, fails_with("add up to"));
}

TEST(Arithmetic, BordersFoldAsDefined) {
  for (const Border border : kBorders) {
    for (int size = 1; size < 8; ++size) {
      for (int index = -40; index < 40; ++index) {
        ASSERT_EQ(PaddedAxis(size, border).fold(index),
                  reference::source_index(index, size, border).value_or(kFilled));
      }
    }
  }
}

// A reciprocal errs most on the largest sums, and first where the quotient steps.
template <class Sum>
void check_divider(std::int64_t limit, int scale, Rounding rounding) {
  const Divider<Sum> divider(scale, rounding);
  const std::int64_t largest = limit - (scale + 1) / 2;
  ASSERT_TRUE(Divider<Sum>::covers(largest, scale));
  ASSERT_FALSE(Divider<Sum>::covers(largest + 1, scale));
  const std::int64_t top = largest / scale * scale;
  for (const std::int64_t step :
       {std::int64_t{0}, std::int64_t{scale / 2}, top - scale / 2, top, largest}) {
    for (auto sum = std::max<std::int64_t>(step - 2, 0); sum <= std::min(step + 2, largest);
         ++sum) {
      ASSERT_EQ(static_cast<std::int64_t>(divide<std::int16_t>(static_cast<Sum>(-sum), divider)),
                static_cast<std::int64_t>(reference::rounded_quotient(-sum, scale, rounding)))
          << -sum << " / " << scale;
    }
  }
}

void check_divider(int scale, Rounding rounding) {
  check_divider<std::int32_t>(kHighest<std::int32_t>, scale, rounding);
  check_divider<double>((std::int64_t{1} << 50) - 1, scale, rounding);
  if (scale < 1 << 20) check_divider<float>((1 << 21) - 1, scale, rounding);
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

/// Calls `inspect` with the job for a host image, which nothing reads.
auto with_job(const Stencil& stencil, Shape shape, PixelType type, auto inspect) {
  Image image(type, shape);
  const FilterOptions options;
  return inspect(plan_correlation(stencil, image, image, options));
}

auto with_job(const Kernel& kernel, int channels, auto inspect) {
  return with_job(stencil_of(kernel, Direction::correlate), {1, 1, channels}, PixelType::uint8,
                  inspect);
}

FixedTable table_of(const Correlation& job) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it throws.
  return fixed_table(job, cuda::kDigitLimits, SumType::int32).value();
}

cuda::BandShape band_shape(const Kernel& kernel, int channels = 1) {
  return with_job(kernel, channels, [](const Correlation& job) {
    return cuda::BandShape(job, cuda::digit_count(table_of(job).taps));
  });
}

TEST(Bands, TakeNoMoreThanTheyNeed) {
  EXPECT_EQ(band_shape({{-128, 127}}).digits, 1);
  EXPECT_EQ(band_shape({{128}}).digits, 2);
  EXPECT_EQ(band_shape({{-129}}).digits, 2);
  EXPECT_EQ(band_shape({{32639}}).digits, 2);
  EXPECT_EQ(band_shape({{32640}}).digits, 3);
  EXPECT_EQ(band_shape({{0.25, 0.5, 0.25}}).digits, 1);
  EXPECT_EQ(band_shape({{0.1, 0.3, 0.2}, {0.2, 0.1, 0.1}}).digits, 2);
  EXPECT_EQ(band_shape(Random(1).table(17, 1, 1, 9)).line_bytes, 32);
  EXPECT_EQ(band_shape(Random(1).table(18, 1, 1, 9)).line_bytes, 48);
  EXPECT_EQ(band_shape(Random(1).table(5, 1, 1, 9), 4).line_bytes, 32);
}

TEST(Bands, DigitsAddUpToTheTaps) {
  const Table taps = Random(3).table(7, 4, -65535, 65535);
  with_job(taps, 3, [&](const Correlation& job) {
    const cuda::BandShape shape = band_shape(taps, 3);
    const std::vector<std::int8_t> lines = band_lines(table_of(job).taps, 3, shape);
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

// The worst image is white under the taps that were rounded one way, and black under the rest.
TEST(FixedPoint, TheWorstImageKeepsTheBound) {
  Random random(4);
  for (const int side : {2, 9, 31, 63}) {
    Table taps(side);
    std::ranges::generate(taps, [&] { return random.reals(side, -0.2, 1); });
    with_job(Kernel(taps, kNormalised), 1, [](const Correlation& job) {
      const FixedTable fixed = table_of(job);
      const Values real = job.table();
      double excess = 0;
      for (std::size_t i = 0; i < real.size(); ++i)
        excess += std::max(fixed.taps[i] / static_cast<double>(fixed.scale.divisor) - real[i], 0.0);
      EXPECT_LE(255 * excess, 0.05);
      EXPECT_EQ(std::reduce(fixed.taps.begin(), fixed.taps.end()), fixed.scale.divisor);
    });
  }
}

TEST(FixedPoint, TakesGaussiansOfAnyUsualWidth) {
  const Image image(PixelType::uint8, {1, 1});
  for (int tenths = 1; tenths <= 200; ++tenths) {
    with_job(gaussian_stencil(image.format(), tenths / 10.0, {}), image.shape(), image.type(),
             [&](const Correlation& job) {
               EXPECT_TRUE(fixed_factors(job, FirstPass::rows, cuda::kDigitLimits)) << tenths;
             });
  }
}

TEST(Choice, FollowsTheKernelAndThePixels) {
  const auto expect = [](const Kernel& kernel, PixelType type, Algorithm on_cpu, Algorithm on_gpu) {
    with_job(stencil_of(kernel, Direction::correlate), {3840, 2160}, type,
             [&](const Correlation& job) {
               EXPECT_EQ(backend_for(Device::cpu()).algorithms(job).front(), on_cpu);
               EXPECT_EQ(cuda::rank_algorithms(job, {true}).front(), on_gpu);
             });
  };
  Random random(5);
  const Kernel dense = random.table(9, 9, 0, 9);
  const Kernel separable = outer_product(random.taps(31, 1, 9), random.taps(31, 1, 9));
  expect(dense, PixelType::uint8, Algorithm::packed_dense, Algorithm::packed_dense);
  expect(dense, PixelType::float32, Algorithm::dense, Algorithm::dense);
  expect(separable, PixelType::uint8, Algorithm::packed_separable, Algorithm::packed_separable);
  expect(separable, PixelType::float32, Algorithm::separable, Algorithm::separable);
  expect(random.table(127, 127, 0, 9), PixelType::uint16, Algorithm::fft, Algorithm::fft);
  const auto long_factors = [&](int length) {
    const std::vector<double> factor = random.reals(length, 0, 1);
    return Kernel::separable(factor, factor);
  };
  expect(long_factors(401), PixelType::float32, Algorithm::fft, Algorithm::fft);
  expect(long_factors(Kernel::kMaxSide), PixelType::uint16, Algorithm::two_passes,
         Algorithm::two_passes);
  expect(filled(501, 501, 1), PixelType::float32, Algorithm::box, Algorithm::box);
}

TEST(Choice, AGpuMatchesAFrameByItsFastestAlgorithm) {
  const auto first = [](PixelType type, Shape pattern, cuda::Abilities gpu = {true}) {
    const Matching job = plan_matching("test", "template", {nullptr, type, {3840, 2160}},
                                       {nullptr, type, pattern}, {});
    return cuda::match::rank_algorithms(job, gpu).front();
  };
  for (const int side : {1, 16, 128})
    EXPECT_EQ(first(PixelType::uint8, {side, side}), MatchAlgorithm::packed) << side;
  for (const int side : {176, 512})
    EXPECT_EQ(first(PixelType::uint8, {side, side}), MatchAlgorithm::fft) << side;
  EXPECT_EQ(first(PixelType::uint8, {16, 16}, {false}), MatchAlgorithm::fft);
  EXPECT_EQ(first(PixelType::float32, {8, 8}), MatchAlgorithm::direct);
  EXPECT_EQ(first(PixelType::float32, {32, 32}), MatchAlgorithm::fft);
  EXPECT_EQ(first(PixelType::float32, {3840, 2160}), MatchAlgorithm::direct);
}

}  // namespace
}  // namespace pixkern::test
