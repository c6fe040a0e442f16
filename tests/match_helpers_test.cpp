// What prepares pictures for matching, and what matches beside find_template.
#include <algorithm>
#include <cmath>

#include "harness.hpp"

namespace pixkern::test {
namespace {

using testing::ElementsAre;

PIXKERN_ON_EACH_DEVICE(SilhouetteOn);

TEST(Convert, ChannelsAndDepths) {
  const Image image = image_of({{3, 1, 4}, {255, 0, 0, 1, 0, 255, 0, 2, 77, 77, 77, 3}});
  const auto converted = [](ConstView from, int channels, PixelType type, double gain) {
    return pixels_of(convert_pixels(from, channels, type, gain)).samples;
  };
  EXPECT_THAT(converted(image, 2, PixelType::uint8, 1), ElementsAre(76, 1, 150, 2, 77, 3));
  EXPECT_THAT(converted(image, 1, PixelType::uint8, 2), ElementsAre(152, 255, 154));
  EXPECT_THAT(converted(image.view().crop(1, 0, 1, 1), 3, PixelType::uint16, 257),
              ElementsAre(0, 65535, 0));
  EXPECT_THAT(converted(image_of({{1, 1, 2}, {3, 8}}), 4, PixelType::float32, -0.5),
              ElementsAre(-1.5, -1.5, -1.5, -4));
  EXPECT_THAT([&] { converted(image, 5, PixelType::uint8, 1); }, fails_with("convert_pixels"));
  EXPECT_THAT([&] { converted(image, 1, PixelType::uint8, NAN); }, fails_with("gain"));
  EXPECT_THAT([&] { converted(image_of(row_of({1})), 2, PixelType::uint8, 1); },
              fails_with("no alpha"));
}

TEST(Convert, HiddenColoursLeaveAPictureGrey) {
  EXPECT_TRUE(is_grey(image_of({{2, 1, 4}, {5, 5, 5, 9, 1, 2, 3, 0}})));
  EXPECT_FALSE(is_grey(image_of({{2, 1, 3}, {5, 5, 5, 1, 1, 2}})));
}

TEST(Opacity, OpaqueIsAsOpaqueAsTheImageGets) {
  const Image image = image_of({{5, 1, 2}, {9, 0, 9, 50, 9, 100, 9, 98, 9, 255}});
  EXPECT_THAT(pixels_of(opaque_pixels(image)).samples, ElementsAre(0, 0, 255, 255, 255));
  EXPECT_THAT(pixels_of(opaque_pixels(image, image_of(row_of({1, 1, 0, 0, 0})))).samples,
              ElementsAre(0, 255, 0, 0, 0));
  EXPECT_THAT(pixels_of(opaque_pixels(image.view().crop(0, 0, 1, 1))).samples, ElementsAre(0));
  EXPECT_THAT([&] { opaque_pixels(image, image); }, fails_with("the mask is 5x1x2"));
}

TEST(Opacity, OneColourAllowsForRoundingAndFringes) {
  EXPECT_TRUE(has_one_colour(image_of({{3, 1, 2}, {100, 255, 102, 255, 0, 30}}), 255));
  EXPECT_FALSE(has_one_colour(image_of({{2, 1, 2}, {100, 255, 110, 255}}), 255));
  EXPECT_TRUE(has_one_colour(image_of({{2, 1, 2}, {255, 255, 245, 245}}), 255));
  EXPECT_TRUE(has_one_colour(image_of({{2, 1, 2}, {100, 20, 110, 20}}), 255));
  EXPECT_FALSE(
      has_one_colour(image_of({{2, 1, 2}, {100, 65535, 200, 65535}, PixelType::uint16}), 65535));
}

TEST_P(SilhouetteOn, InGreyItIsTheScoreWithoutItsSign) {
  const Image image = image_of(Random(1).pixels({12, 9}));
  const Image dot = image_of({{4, 3}, {0, 0, 0, 0, 0, 200, 90, 0, 0, 0, 0, 0}});
  for (const Extent extent : {Extent::valid, Extent::same, Extent::full}) {
    Pixels expected = pixels_of(match_template(image, dot, {.extent = extent}));
    for (double& score : expected.samples) score = std::abs(score);
    expected.tolerance = 2e-4;
    EXPECT_TRUE(same_pixels(
        pixels_of(match_silhouette(image, dot, {.extent = extent, .device = device()})), expected));
  }
  EXPECT_THAT([&] { match_silhouette(image, dot, {.score = Score::ssd}); }, fails_with("zncc"));
  EXPECT_THAT([&] { match_silhouette(image, Image(PixelType::uint8, {2, 2, 3})); },
              fails_with("one channel"));
}

TEST(PickMatches, AgreesWithFindTemplate) {
  const Image image = image_of(Random(2).pixels({40, 30}));
  const std::vector<ConstView> patterns = {image.view().crop(3, 4, 6, 5),
                                           image.view().crop(20, 9, 4, 8)};
  const auto summary = [](const std::vector<Match>& matches) {
    std::vector<double> all;
    for (const Match& match : matches)
      all.insert(all.end(), {match.x, match.y, match.score, 1.0 * match.template_index});
    return all;
  };
  for (const FindOptions& options :
       {FindOptions{.count = FindOptions::kAll, .threshold = 0.3, .extent = Extent::full},
        FindOptions{.count = 5, .min_distance = 9, .each = true, .score = Score::ssd}}) {
    const MatchOptions scoring = {options.score, options.extent};
    const auto window = [&](int index) {
      return plan_match_template(image.format(), patterns[index], scoring).footprint;
    };
    const auto scores = [&](int index) { return match_template(image, patterns[index], scoring); };
    EXPECT_EQ(summary(pick_matches({window(0), window(1)}, scores, options)),
              summary(find_template(image, patterns, options)));
  }
  EXPECT_THAT([] { pick_matches({Footprint()}, [](int) { return image_of(row_of({1})); }); },
              fails_with("float32"));
}

}  // namespace
}  // namespace pixkern::test
