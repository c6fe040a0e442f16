// What correlate and convolve compute: worked cases, then seeded random ones.
#include "harness.hpp"

namespace pixkern::test {
namespace {

PIXKERN_ON_EACH_DEVICE(Worked);
PIXKERN_ON_EACH_DEVICE(ArmForms);
PIXKERN_ON_EACH_DEVICE(Sweep);

constexpr KernelOptions kNormalised = {.scale = Scale::sum()};

Table filled(int width, int height, double tap) {
  return {static_cast<std::size_t>(height), std::vector<double>(width, tap)};
}

TEST_P(Worked, Borders) {
  const auto under = [](Border border) {
    return Case{row_of({1, 2, 4, 8}), {filled(5, 1, 1), {}, {.border = border}}};
  };
  check(device(), under(Border::constant), {7, 15, 15, 14});
  check(device(), under(Border::replicate), {9, 16, 23, 30});
  check(device(), under(Border::reflect), {10, 16, 23, 26});
  check(device(), under(Border::mirror), {13, 17, 19, 20});
  check(device(), under(Border::wrap), {19, 23, 16, 17});
}

TEST_P(Worked, BordersFoldAsOftenAsNeeded) {
  const auto under = [](Border border) {
    return Case{row_of({1, 2, 3}), {filled(9, 1, 1), {}, {.border = border}}};
  };
  check(device(), under(Border::wrap), {18, 18, 18});
  check(device(), under(Border::reflect), {20, 18, 16});
  check(device(), under(Border::mirror), {17, 18, 19});
  check(device(), under(Border::replicate), {16, 18, 20});
  for (const Border border : kBorders) {
    check(device(), {row_of({2}), {filled(9, 9, 1), {}, {.border = border, .fill = 2}}}, {162});
  }
}

TEST_P(Worked, SignsAndFlipping) {
  Case step = {row_of({0, 0, 255, 255}), {{{1, 0, -1}}, {}, {.border = Border::replicate}}};
  check(device(), step, {0, 0, 0, 0});
  step.filter.options.dtype = PixelType::int16;
  check(device(), step, {0, -255, -255, 0});
  step.filter.flip = true;
  check(device(), step, {0, 255, 255, 0});
}

TEST_P(Worked, AnchorsAndExtents) {
  Case dot = {row_of({0, 0, 1, 0, 0}), {{{1, 2, 3}}, {.anchor = Anchor{0, 0}}}};
  dot.filter.options.border = Border::constant;
  check(device(), dot, {3, 2, 1, 0, 0});
  dot.filter.flip = true;
  check(device(), dot, {0, 0, 1, 2, 3});
  dot.filter.options.extent = Extent::valid;
  check(device(), dot, {1, 2, 3});
  dot.filter.options.extent = Extent::full;
  check(device(), dot, {0, 0, 1, 2, 3, 0, 0});
}

TEST_P(Worked, Roundings) {
  Case ramp = {row_of({0, 1, 2, 3, 4, 5, 6, 7}), {{{1}}, {.scale = 4}}};
  check(device(), ramp, {0, 0, 1, 1, 1, 1, 2, 2});
  ramp.filter.options.rounding = Rounding::toward_zero;
  check(device(), ramp, {0, 0, 0, 0, 1, 1, 1, 1});
  ramp.filter.kernel.scale = -4;
  ramp.filter.options.dtype = PixelType::int16;
  check(device(), ramp, {0, 0, 0, 0, -1, -1, -1, -1});
  ramp.filter.options.rounding = Rounding::nearest;
  check(device(), ramp, {0, 0, -1, -1, -1, -1, -2, -2});
}

TEST_P(Worked, Saturation) {
  check(device(), {row_of({0, 1, 128, 129, 255}), {{{256}}}}, {0, 255, 255, 255, 255});
  check(device(), {row_of({0, 1, 2, 0}), {{{30000, -30000}}, {}, {.dtype = PixelType::int16}}},
        {30000, -30000, -30000, 32767});
  check(device(), {row_of({1, 255}), {{{-65535}}, {}, {.dtype = PixelType::int16}}},
        {-32768, -32768});
}

void check_stays_flat(Device device, Shape shape, int value, const Table& taps) {
  check(device, {flat(shape, value), {taps, kNormalised}}, flat(shape, value).samples);
}

TEST_P(Worked, ScaleSumKeepsAFlatImage) {
  check_stays_flat(device(), {20, 20}, 100, {{0, -1, 0}, {-1, 6, -1}, {0, -1, 0}});
}

TEST_P(Worked, SumsPassSixteenBits) {
  check_stays_flat(device(), {20, 20}, 255, filled(9, 9, 32767));
}

TEST_P(Worked, SumsPassThirtyTwoBits) {
  check_stays_flat(device(), {20, 20}, 255, filled(21, 21, 65535));
}

// 255 * 65535 * 128 is the last such sum that 32 bits hold.
TEST_P(Worked, SumsOnEitherSideOfThirtyTwoBits) {
  for (const int count : {127, 128, 129}) {
    check_stays_flat(device(), {40, 3}, 255, filled(count, 1, 65535));
    check(device(), {flat({40, 3}, 255),
                     {filled(1, count, -65535), {.scale = 70000}, {.dtype = PixelType::int16}}});
  }
}

TEST_P(Worked, NoCapOnTaps) {
  check_stays_flat(device(), {100, 1}, 7, filled(1501, 1, 1));
  check_stays_flat(device(), {1, 100}, 7, filled(1, 1501, 1));
}

TEST_P(Worked, NoCapOnHeight) {
  Pixels tall = {{3, 600000}, {}};
  Pixels expected = tall;
  for (int y = 0; y < tall.shape.height; ++y) {
    tall.samples.insert(tall.samples.end(), {0, 1, 2});
    expected.samples.insert(expected.samples.end(), {0, 2, 0});
  }
  check(device(), {tall, {{{-1, 0, 1}}}}, expected.samples);
}

// Arm Compute Library: int16 taps, an unsigned scale, truncation, uint8 or int16 output, and a
// constant, replicated or undefined (here, valid) border.
void check_arm_form(Device device, const Table& taps, const std::optional<Kernel>& kernel = {}) {
  Case test = {Random(1).pixels({301, 45}), {taps, kNormalised}, kernel};
  for (FilterOptions options :
       {FilterOptions{.border = Border::constant, .fill = 255},
        FilterOptions{.border = Border::replicate}, FilterOptions{.extent = Extent::valid}}) {
    options.rounding = Rounding::toward_zero;
    for (const PixelType type : {PixelType::uint8, PixelType::int16}) {
      options.dtype = type;
      test.filter.options = options;
      check(device, test);
    }
  }
}

TEST_P(ArmForms, Square9x9) { check_arm_form(device(), Random(2).table(9, 9, -32768, 32767)); }

TEST_P(ArmForms, TapsFromAnArray) {
  const std::int16_t taps[] = {1, -2, 3, 4, 5, 600};
  check_arm_form(device(), {{1, -2, 3}, {4, 5, 600}}, Kernel(taps, 3, 2, kNormalised));
}

TEST_P(ArmForms, Separable9RoundsNothingBetweenPasses) {
  Random random(3);
  for (const int limit : {8, 127, 32767}) {
    const auto row = random.taps(9, -limit / 4, limit);
    const auto column = random.taps(9, -limit / 4, limit);
    check_arm_form(device(), outer_product(row, column),
                   Kernel::separable(row, column, kNormalised));
  }
}

TEST_P(ArmForms, RowOrColumnAlone) {
  check_arm_form(device(), Random(4).table(9, 1, -8000, 32767));
  check_arm_form(device(), Random(5).table(1, 9, -8000, 32767));
}

TEST_P(ArmForms, Rectangles) {
  Random random(6);
  for (const int width : {3, 5, 7, 9}) {
    for (const int height : {3, 5, 7, 9})
      check_arm_form(device(), random.table(width, height, -8000, 32767));
  }
}

Placement random_placement(Random& random, const Shape& shape) {
  const int to_aligned = static_cast<int>(-shape.row_samples() & 15);
  switch (random.between(0, 3)) {
    case 0:
      return {};
    case 1:
      return {16, to_aligned, 0};
    case 2:
      return {random.between(0, 20), to_aligned, 0};
    default:
      return {random.between(0, 20), random.between(0, 20), random.between(0, 20)};
  }
}

Case random_case(Random& random, int largest_side, int largest_kernel, int batch) {
  const int width = random.between(1, largest_kernel);
  const int height = random.between(1, largest_kernel);
  const int limit = random.one_of({1, 9, 127, 128, 300, 32767, 65535});
  const int lowest = random.one_of({0, -limit / 4, -limit});
  const bool separable = random.between(0, 2) == 0;
  const auto row = random.taps(width, lowest, limit);
  const auto column = random.taps(height, lowest, limit);

  Case test;
  Filter& filter = test.filter;
  filter.taps = separable ? outer_product(row, column) : random.table(width, height, lowest, limit);
  const double typical = random.between(1, width * height) * (separable ? 1.0 * limit : 1) * limit;
  filter.kernel.scale =
      random.one_of<Scale>({Scale::sum(), Scale::sum(), typical, -typical, 1, 16});
  if (random.between(0, 1) == 0)
    filter.kernel.anchor = {random.between(0, width - 1), random.between(0, height - 1)};
  if (separable) test.kernel = Kernel::separable(row, column, filter.kernel);
  filter.flip = random.between(0, 1) == 0;
  filter.options = {
      .border = kBorders[random.between(0, 4)],
      .fill = random.one_of({0.0, 77.0, 255.0}),
      .extent = random.one_of({Extent::same, Extent::same, Extent::valid, Extent::full}),
      .rounding = random.one_of({Rounding::nearest, Rounding::toward_zero}),
      .dtype = random.one_of({PixelType::uint8, PixelType::int16})};

  Shape shape = {random.between(1, largest_side), random.between(1, std::min(largest_side, 80)),
                 random.between(1, 4), random.one_of({1, 1, 1, 3})};
  if (batch > 0) shape = {shape.width, random.between(1, 12), shape.channels, batch};
  if (random.between(0, 2) == 0) shape.width = (shape.width + 15) / 16 * 16;
  if (filter.options.extent == Extent::valid) {
    shape.width = std::max<std::int64_t>(shape.width, width);
    shape.height = std::max<std::int64_t>(shape.height, height);
  }
  test.input = random.pixels(shape);
  test.input_placement = random_placement(random, shape);
  test.output_placement = random_placement(random, shape);
  return test;
}

void sweep(Device device, int cases, int largest_side, int largest_kernel, int batch = 0) {
  // --gtest_shuffle, with or without --gtest_random_seed, draws other cases.
  const int run = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  Random random(1000 * run + largest_side);
  for (int i = 0; i < cases && !testing::Test::HasFailure(); ++i) {
    check(device, random_case(random, largest_side, largest_kernel, batch));
  }
}

TEST_P(Sweep, TinyImages) { sweep(device(), 300, 6, 12); }
TEST_P(Sweep, SmallKernels) { sweep(device(), 200, 700, 11); }
TEST_P(Sweep, LargeKernels) { sweep(device(), 40, 150, 70); }

// A GPU takes other kernels once there is a tile for each multiprocessor.
TEST_P(Sweep, LargeBatches) { sweep(device(), 60, 100, 20, 200); }

// Tiles on every thread of a CPU, and several for each block of a GPU.
TEST_P(Sweep, ManyTiles) {
  Random random(7);
  check(device(), {random.pixels({2304, 4300}), {random.table(3, 3, -20, 99), kNormalised}});
  check(device(), {random.pixels({171, 65, 3, 150}), {random.table(4, 2, -20, 999), kNormalised}});
}

// Two pixels spell out every sum below 65536, and a third lifts them to where a reciprocal errs
// most.
TEST_P(Sweep, EveryRoundingPoint) {
  Pixels digits = {{3, 2 << 16}, {}};
  for (int sum = 0; sum < digits.shape.height; ++sum) {
    digits.samples.insert(digits.samples.end(), {sum & 255, sum >> 8 & 255, sum < 65536 ? 0 : 255});
  }
  for (const int scale : {1, 2, 3, 49, 256, 4050, 8191, 16381, 16382, 16383, 16384, 65535}) {
    for (const Rounding rounding : {Rounding::nearest, Rounding::toward_zero}) {
      const Table taps = {{1, 256, scale - 257.0}};
      check(device(),
            {digits, {taps, {.scale = scale}, {.extent = Extent::valid, .rounding = rounding}}});
    }
  }
}

TEST_P(Sweep, VeryLongKernels) {
  Random random(8);
  check(device(), {random.pixels({700, 3, 4}), {random.table(600, 2, -20, 99), kNormalised}});
  check(device(), {random.pixels({20, 90}), {random.table(2, 250, -20, 99), kNormalised}});
  check(device(), {random.pixels({20, 90}), {random.table(2, 900, -20, 99), kNormalised}});
}

TEST_P(Sweep, EveryAlignment) {
  Random random(9);
  Case test = {random.pixels({290, 5}), {random.table(9, 3, -20, 99), kNormalised}};
  for (int offset = 0; offset < 16; ++offset) {
    for (const int padding : {0, 1, 14}) {
      test.input_placement = test.output_placement = {offset, padding};
      check(device(), test);
    }
  }
}

}  // namespace
}  // namespace pixkern::test
