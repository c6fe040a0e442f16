// Quantisation tables, dct_quantize and dequantize_idct.
#include <cmath>
#include <cstring>
#include <span>

#include "core/jpeg/dct.hpp"
#include "jpeg_harness.hpp"

namespace pixkern::test {
namespace {

using jpeg::Order;
using jpeg::QuantTable;
using testing::ElementsAre;

PIXKERN_ON_EACH_DEVICE(JpegBlocks);

std::vector<int> first_eight(const jpeg::Block<int>& values) {
  return {values.begin(), values.begin() + 8};
}

QuantTable uniform_table(int step) {
  jpeg::Block<int> steps = {};
  steps.fill(step);
  return {steps, Order::natural};
}

TEST(JpegTables, WorkedCase) {
  const QuantTable table = jpeg::quant_table(75);
  EXPECT_THAT(first_eight(table.natural()), ElementsAre(8, 6, 5, 8, 12, 20, 26, 31));
  EXPECT_THAT(first_eight(table.zigzag()), ElementsAre(8, 6, 6, 7, 6, 5, 8, 7));
  EXPECT_THAT(first_eight(table.reciprocal()),
              ElementsAre(4096, 5461, 6554, 4096, 2731, 1638, 1260, 1057));
}

TEST(JpegTables, TheOrderIsStated) {
  const QuantTable table = jpeg::quant_table(30, {.chroma = true});
  EXPECT_EQ(QuantTable(table.zigzag(), Order::zigzag), table);
  EXPECT_NE(QuantTable(table.zigzag(), Order::natural), table);
  EXPECT_EQ(jpeg::from_zigzag(jpeg::to_zigzag(table.natural())), table.natural());
}

TEST(JpegTables, ScaleACustomBase) {
  EXPECT_EQ(jpeg::quant_table(50, {.base = uniform_table(33)}), uniform_table(33));
  EXPECT_EQ(jpeg::quant_table(75, {.base = uniform_table(33)}), uniform_table(17));
  EXPECT_EQ(jpeg::quant_table(1, {.base = uniform_table(65535)}), uniform_table(255));
  EXPECT_EQ(jpeg::quant_table(100, {.base = uniform_table(65535)}), uniform_table(1));
}

TEST(JpegTables, RefuseWhatIsOutOfRange) {
  EXPECT_THAT([] { jpeg::quant_table(0); }, fails_with("the quality is 0; use 1 to 100"));
  EXPECT_THAT([] { jpeg::quant_table(101); }, fails_with("the quality is 101"));
  EXPECT_THAT([] { uniform_table(0); }, fails_with("is 0; use 1 to 65535"));
  EXPECT_THAT([] { uniform_table(65536); }, fails_with("is 65536"));
}

// Whether or not the product and the sum are fused. Past these steps every quotient is 0.
TEST(JpegTables, FactorsDivideExactly) {
  for (int step = 1; step <= 2050; ++step) {
    const float factor = jpeg::quantising_factor(step);
    for (int above = 4 * step; above <= 8200; above += 8 * step) {
      for (const int value : {above, above - 1, -above, 1 - above}) {
        const int expected = (value < 0 ? -1 : 1) * ((std::abs(value) + 4 * step) / (8 * step));
        ASSERT_EQ(jpeg::quantise(value, factor), expected) << value << " by " << step;
        ASSERT_EQ(std::lrint(double{factor} * value), expected) << value << " by " << step;
      }
    }
  }
}

TEST_P(JpegBlocks, WorkedCase) {
  const auto block_of = [](const std::string& digits) {
    Bytes pixels;
    for (int y = 0; y < 8; ++y) {
      for (const char digit : digits.substr(9UL * std::min(y, 7 - y), 8))
        pixels.push_back(digit - '0');
    }
    return Image({pixels.data(), PixelType::uint8, {8, 8}}, device());
  };
  const QuantTable table = jpeg::quant_table(75);
  const Image coefficients =
      jpeg::dct_quantize(block_of("44444444 43333334 43222234 43211234"), table);
  jpeg::Block<std::int16_t> expected = {-125, 0, 1};
  expected[16] = 1;
  EXPECT_TRUE(same_image(coefficients, {expected.data(), PixelType::int16, {64, 1}}));
  EXPECT_TRUE(same_image(jpeg::dequantize_idct(coefficients, table),
                         block_of("54433445 44333344 33222233 32211223")));
}

void check_inverse(Device device, const ConstView& coefficients, const QuantTable& table,
                   const Shape& shape, Placement from = {}, Placement to = {}) {
  const Image expected = reference::dequantize_idct(coefficients, table);
  const Framed input(coefficients, from, device);
  for_each_instruction_set(device, [&] {
    const Framed output({PixelType::uint8, shape}, to, device);
    jpeg::dequantize_idct(input.view(), output.view(), table);
    EXPECT_TRUE(same_image(output.view(), expected.view().crop(0, 0, shape.width, shape.height)));
    EXPECT_TRUE(output.sentinels_are_intact());
  });
}

void check_both_ways(Device device, const ConstView& plane, const QuantTable& table,
                     Placement of_pixels, Placement of_coefficients) {
  SCOPED_TRACE(testing::Message() << plane.shape.width << "x" << plane.shape.height << ", "
                                  << plane.shape.batch << " at " << of_pixels.offset);
  const Image expected = reference::dct_quantize(plane, table);
  const Framed input(plane, of_pixels, device);
  for_each_instruction_set(device, [&] {
    const Framed output(expected.format(), of_coefficients, device);
    jpeg::dct_quantize(input.view(), output.view(), table);
    EXPECT_TRUE(same_image(output.view(), expected));
    EXPECT_TRUE(output.sentinels_are_intact());
  });
  check_inverse(device, expected, table, plane.shape, of_coefficients, of_pixels);
}

TEST_P(JpegBlocks, DrawnPlanesAndViews) {
  Random random(1);
  for (int i = 0; i < 150 && !HasFailure(); ++i) {
    const int unit = random.one_of({1, 1, 8});
    const Shape shape = {std::int64_t{unit} * random.between(1, random.one_of({40, 700}) / unit),
                         random.between(1, 40), 1, random.one_of({1, 1, 3})};
    const auto placement = [&] {
      const auto amount = [&] { return unit * random.one_of({0, 0, 1, 2, 7, 8}); };
      return Placement{amount(), amount(), amount()};
    };
    const Texture texture = random.one_of({Texture::noise, Texture::extremes, Texture::smooth});
    const Image plane = textured(texture, shape, random);
    const QuantTable table = random_table(random, random.one_of({1, 10, 255, 3000, 65535}));
    const Placement of_pixels = placement();
    check_both_ways(device(), plane, table, of_pixels, placement());
  }
}

TEST_P(JpegBlocks, AnyCoefficientsInvertExactly) {
  Random random(2);
  for (const int step : {1, 255, 65535}) {
    Image coefficients = image_of(random.pixels({64L * 50, 3}, PixelType::int16));
    const View view = coefficients;
    const auto row = [&](int y) { return std::span(view.row<std::int16_t>(y), view.shape.width); };
    for (std::int16_t& value : row(1))
      value = static_cast<std::int16_t>(value < 0 ? -32768 : 32767);
    // A few wild blocks among tame ones.
    for (std::int16_t& value : row(2))
      value = static_cast<std::int16_t>(value % 300 == 0 ? value : 0);
    check_inverse(device(), coefficients, random_table(random, step), {397, 24});
    check_inverse(device(), coefficients, uniform_table(step), {400, 24});
  }
}

// Each block has the signs that make one pixel's sum as large as it can be.
TEST_P(JpegBlocks, TheLargestSumsDoNotOverflow) {
  const auto sign = [](int frequency, int at) {
    return std::cos((2 * at + 1) * frequency * std::acos(-1) / 16) < 0 ? -1 : 1;
  };
  for (const int size : {1152, -1152, 1153, 1160, 1200, -1200}) {
    std::vector<std::int16_t> values(64UL * 64);
    for (int i = 0; i < 64 * 64; ++i)
      values[i] =
          static_cast<std::int16_t>(size * sign(i % 8, i / 64 % 8) * sign(i / 8 % 8, i / 512));
    check_inverse(device(), {values.data(), PixelType::int16, {64L * 64, 1}}, uniform_table(1),
                  {512, 8});
  }
}

TEST_P(JpegBlocks, PlansAndTravel) {
  Random random(3);
  const Image plane = textured(Texture::smooth, {30, 21, 1, 2}, random);
  const QuantTable table = jpeg::quant_table(80);
  const Plan forward = jpeg::plan_dct_quantize(plane.format(), table, {.device = device()});
  Image coefficients(forward.result.type, forward.result.shape);
  forward.run(plane, coefficients);
  EXPECT_TRUE(same_image(coefficients, reference::dct_quantize(plane, table)));
  const Image whole = reference::dequantize_idct(coefficients, table);
  EXPECT_TRUE(same_image(jpeg::dequantize_idct(coefficients, table, {.device = device()}), whole));
  EXPECT_TRUE(same_image(
      jpeg::dequantize_idct(coefficients, table, {.size = {{30, 21}}, .device = device()}),
      whole.view().crop(0, 0, 30, 21)));
}

TEST(JpegBlocksArguments, NameTheCause) {
  const QuantTable table = jpeg::quant_table(80);
  const auto forward = [&](Format format) {
    return [=] { jpeg::plan_dct_quantize(format, table); };
  };
  const auto inverse = [&](Format format, std::optional<jpeg::PlaneSize> size = {}) {
    return [=] { jpeg::plan_dequantize_idct(format, table, {.size = size}); };
  };
  EXPECT_THAT(forward({PixelType::uint8, {8, 8, 3}}), fails_with("has 3 channels"));
  EXPECT_THAT(forward({PixelType::uint16, {8, 8}}), fails_with("JPEG has 8 bits"));
  EXPECT_THAT(forward({PixelType::uint8, {0, 8}}), fails_with("is empty"));
  EXPECT_THAT(inverse({PixelType::int32, {64, 1}}), fails_with("convert them to int16"));
  EXPECT_THAT(inverse({PixelType::int16, {8, 8}}), fails_with("64 columns for each block"));
  EXPECT_THAT(inverse({PixelType::int16, {128, 1}}, {{8, 8}}),
              fails_with("make 9 to 16 by 1 to 8"));
  EXPECT_THAT(inverse({PixelType::int16, {128, 1}}, {{16, 9}}), fails_with("16 wide and 9 high"));
}

}  // namespace
}  // namespace pixkern::test
