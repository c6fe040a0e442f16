// The filters and template matching beside NPP's.
#include <cstdlib>

#include "match_scenes.hpp"
#include "npp_filter.hpp"
#include "npp_match.hpp"

namespace pixkern::test {
namespace {

using Npp = OnGpu;

// NPP divides in floating point, and so lands one level off on a few pixels in 100,000.
void check_agreement(int width, int height, std::optional<Anchor> anchor = {}) {
  Random random(width);
  const Pixels noise = random.pixels({1024, 1024});
  const Filter filter = {random.table(width, height, -10, 109),
                         {Scale::sum(), anchor},
                         {.border = Border::replicate, .rounding = Rounding::toward_zero},
                         true};
  const Kernel kernel(filter.taps, filter.kernel);
  const Image input = image_of(noise, Device::cuda());
  const Pixels ours = pixels_of(convolve(input, kernel, filter.options));
  ASSERT_TRUE(same_pixels(ours, apply(filter, noise)));

  Image output(PixelType::uint8, noise.shape, Device::cuda());
  bench::npp_filter(filter.taps, kernel, PixelType::uint8)(input, output);
  const Pixels theirs = pixels_of(output);
  std::size_t differing = 0;
  for (std::size_t i = 0; i < ours.samples.size(); ++i) {
    ASSERT_LE(std::abs(ours.samples[i] - theirs.samples[i]), 1) << "at sample " << i;
    if (ours.samples[i] != theirs.samples[i]) ++differing;
  }
  std::printf("%dx%d: %zu of %zu pixels differ by one\n", width, height, differing,
              ours.samples.size());
  EXPECT_LE(differing, ours.samples.size() / 10000);
}

TEST_F(Npp, Agrees3x3) { check_agreement(3, 3); }
TEST_F(Npp, Agrees5x5) { check_agreement(5, 5); }
TEST_F(Npp, Agrees9x9) { check_agreement(9, 9); }
TEST_F(Npp, AgreesOnAnchors) { check_agreement(4, 6, Anchor{1, 4}); }

TEST_F(Npp, AgreesOnTheBilateralFilter) {
  for (const PixelType type : {PixelType::uint8, PixelType::uint16, PixelType::float32}) {
    for (const int channels : {1, 3}) {
      for (const int radius : {1, 4, 11, 32}) {
        const Image input =
            image_of(Random(radius).pixels({301, 200, channels}, type), Device::cuda());
        const double range = type == PixelType::uint8    ? 40
                             : type == PixelType::uint16 ? 10000
                                                         : 300;
        Image output(type, input.shape(), Device::cuda());
        bench::npp_bilateral(3, range, radius, type)(input, output);
        Pixels theirs = pixels_of(output);
        theirs.tolerance = type == PixelType::float32 ? 2 * 1e-5 * 1000 : 1;
        const BilateralOptions options = {
            .radius = radius, .distance = Distance::channelwise, .border = Border::replicate};
        EXPECT_TRUE(same_pixels(pixels_of(bilateral(input, 3, range, options)), theirs))
            << name_of(type) << ", " << channels << " channels, radius " << radius;
      }
    }
  }
}

// NPP sums in floats, which is enough on noise.
TEST_F(Npp, AgreesOnTemplateMatching) {
  Random random(1);
  for (const PixelType type : {PixelType::uint8, PixelType::uint16, PixelType::float32}) {
    const Pixels noise = random.pixels({301, 200}, type);
    const Image input = image_of(noise, Device::cuda());
    for (const int side : {8, 33}) {
      const Image pattern = image_of(cut(noise, {50, 60}, side, side + 3), Device::cuda());
      for (const Score score : {Score::zncc, Score::nssd}) {
        Image scores = match_template(input, pattern, {score});
        Pixels ours = pixels_of(scores);
        ours.tolerance = 2e-3;
        copy(image_of(flat(ours.shape, 0, ours.type)), scores);
        bench::npp_matches(input.format(), pattern, score).front()(input, scores);
        EXPECT_TRUE(same_pixels(pixels_of(scores), ours))
            << name_of(type) << ", side " << side << ", score " << static_cast<int>(score);
      }
    }
  }
}

}  // namespace
}  // namespace pixkern::test
