// The worked cases of match_template, its special values, its forms and its errors.
#include <cmath>

#include "framed.hpp"
#include "match_scenes.hpp"

namespace pixkern::test {
namespace {

PIXKERN_ON_EACH_DEVICE(MatchTest);

using enum PixelType;

Pixels scores_of(Device device, const MatchCase& test) {
  const auto& [pixels, score, extent, mask] = test.pattern;
  const Image kept = image_of(mask.value_or(row_of({1})));
  return pixels_of(
      match_template(image_of(test.image, device), image_of(pixels),
                     {score, extent, mask ? std::optional(kept.view()) : std::nullopt}));
}

/// Ties the reference and every algorithm to numbers that were worked by hand.
void expect_scores(Device device, const MatchCase& test, const std::vector<double>& expected) {
  const Pixels scores = scores_of(device, test);
  EXPECT_TRUE(same_pixels(scores, {scores.shape, expected, float32, 1e-4}));
  check_match(device, test);
}

TEST_P(MatchTest, TheWorkedCasesOfAnImpulse) {
  const Pixels impulse = {{3, 3}, {0, 0, 0, 0, 1, 0, 0, 0, 0}};
  Pixels sparse = flat({5, 4}, 0);
  paste(row_of({1, 1, 0, 0, 1}), {0, 1}, sparse);
  for (const PixelType type : kPixelTypes) {
    expect_scores(device(), {converted(sparse, type), {converted(impulse, type)}},
                  {0.661438, -0.125, -0.125, -0.188982, -0.125, -0.125});
  }
  expect_scores(device(), {sparse, {impulse, Score::ncc}}, {0.707107, 0, 0, 0, 0, 0});
  const Pixels reals = {{5, 4}, {1, 2,   1.5, 4.1, 3.6, 0.2, 3.2, 2.5, 1.5, 10,  //
                                 5, 6.8, 0.5, 4.1, 1.1, 7.1, 4.2, 2.2, 8.7, 10}};
  expect_scores(device(), {converted(reals, float32), {impulse}},
                {0.116596, -0.081212, -0.223418, 0.495368, -0.468199, -0.039135});
}

TEST_P(MatchTest, TheWorkedCaseOfAFlatWindow) {
  MatchCase test = {row_of({5, 5, 5, 1, 2, 3}), {row_of({1, 2, 3})}};
  expect_scores(device(), test, {0, -0.866025, -0.720577, 1});
  test.pattern.mask = row_of({1, 1, 1});
  expect_scores(device(), test, {0, -0.866025, -0.720577, 1});
}

TEST_P(MatchTest, TheWorkedCaseOfABrightGround) {
  for (const double g : {0.0, 1e4, 1e6}) {
    expect_scores(
        device(),
        {row_of({g, g + 1, g, g + 2, g, g + 1}, float32), {row_of({g, g + 2, g}, float32)}},
        {1, -0.866025, 1, -0.866025});
  }
}

TEST_P(MatchTest, EachScoreByHand) {
  const std::vector<double> expected[] = {{0, 6, 11, 8},     {0, 0.894427, 0.983870, 0.8},
                                          {0, 1.5, 0.5, -1}, {0, 1, 1, -1},
                                          {5, 2, 8, 9},      {INFINITY, 0.298142, 0.715542, 0.9}};
  for (int i = 0; i < 6; ++i)
    expect_scores(device(), {row_of({0, 0, 3, 4, 2}), {row_of({1, 2}), kScores[i]}}, expected[i]);
}

TEST_P(MatchTest, ExtentsPadWithZeros) {
  const Pixels image = row_of({1, 2, 3});
  const Pixels pattern = row_of({1, 10, 100, 0});
  expect_scores(device(), {image, {pattern, Score::cc, Extent::same}}, {100, 210, 321});
  expect_scores(device(), {image, {pattern, Score::cc, Extent::full}}, {0, 100, 210, 321, 32, 3});
}

TEST_P(MatchTest, EachChannelHasItsOwnMean) {
  const Pixels image = {{3, 1, 2}, {10, 200, 12, 201, 12, 201}};
  const Pixels pattern = {{2, 1, 2}, {90, 0, 94, 2}};
  expect_scores(device(), {image, {pattern}}, {1, 0});
  check_match(device(), {.image = image, .pattern = {pattern}, .is_planar = true});
}

TEST_P(MatchTest, CopiesScorePerfectly) {
  Random random(1);
  for (int i = 0; i < 20; ++i) {
    const Scene scene = i % 2 == 0 ? Scene::noise : Scene::bright;
    MatchCase test =
        planted(draw(scene, {60, 30, 1 + i % 3}, kPixelTypes[i % 5], random), 11, 7, random);
    const Score score = std::array{Score::zncc, Score::ncc, Score::ssd, Score::nssd}[i / 5];
    test.pattern.score = score;
    EXPECT_EQ(reference::score_in(scores_of(device(), test), test.copies.back()),
              is_distance(score) ? 0 : 1);
    check_match(device(), test);
  }
}

TEST_P(MatchTest, FlatAndBlackTemplates) {
  Random random(2);
  for (const PixelType type : {uint8, int32, float32}) {
    for (const double level : {0.0, 200.1}) {
      Pixels image = random.pixels({40, 20}, type);
      paste(flat({12, 9}, 0, type), {1, 2}, image);
      paste(converted(flat({12, 9}, 200.1), type), {20, 8}, image);
      for (const Score score : kScores)
        check_match(device(), {image, {converted(flat({7, 5}, level), type), score}});
    }
  }
}

TEST_P(MatchTest, AnEmptyMaskGivesZeros) {
  for (int i = 0; i < 12; ++i) {
    Pixels image = Random(i).pixels({9, 4}, i < 6 ? uint8 : float32);
    if (i >= 6) image.samples[13] = NAN;
    expect_scores(
        device(),
        {image, {cut(image, {3, 0}, 4, 3), kScores[i % 6], Extent::valid, flat({4, 3}, 0)}},
        std::vector<double>(12, 0));
  }
}

std::int64_t nans_in(const Pixels& scores) {
  return std::ranges::count_if(scores.samples, [](double score) { return std::isnan(score); });
}

TEST_P(MatchTest, ANanReachesOnlyTheWindowsThatKeepIt) {
  Random random(3);
  for (int i = 0; i < 12; ++i) {
    MatchCase test = {random.pixels({40, 40, 2}, float32),
                      {random.pixels({13, 13, 2}, float32), kScores[i % 6]}};
    test.image.samples[2 * (20 * 40 + 20) + i % 2] = random.one_of({NAN, INFINITY, -INFINITY});
    // A tap of 0 is still kept.
    paste(flat({3, 3, 2}, 0), {8, 8}, test.pattern.pixels);
    if (i >= 6) paste(flat({5, 4}, 0), {0, 0}, test.pattern.mask.emplace(flat({13, 13}, 1)));
    EXPECT_EQ(nans_in(scores_of(device(), test)), i < 6 ? 169 : 149);
    check_match(device(), test);
  }
}

TEST_P(MatchTest, ANanInTheTemplateReachesAllUnlessItIsMaskedOut) {
  Random random(4);
  for (int i = 0; i < 12; ++i) {
    MatchCase test = {draw(Scene::patches, {30, 14}, i < 6 ? uint8 : float32, random),
                      {random.pixels({6, 5}, float32), kScores[i % 6]}};
    const int spoilt = i % 2 * 17;
    test.pattern.pixels.samples[spoilt] = random.one_of({NAN, INFINITY});
    EXPECT_EQ(nans_in(scores_of(device(), test)), 250);
    check_match(device(), test);
    test.pattern.mask.emplace(flat({6, 5}, 1)).samples[spoilt] = 0;
    EXPECT_EQ(nans_in(scores_of(device(), test)), 0);
    check_match(device(), test);
  }
}

TEST_P(MatchTest, TheOutputMayOverlapTheImageTheTemplateOrTheMask) {
  Random random(5);
  const Pixels pixels = random.pixels({200, 120}, float32);
  Pixels mask = converted(draw_mask(9, 8, random), float32);
  const MatchCase test = {pixels, {cut(pixels, {50, 60}, 9, 8), Score::zncc, Extent::same, mask}};
  Image image = image_of(pixels, device());
  Image output = image.to(device());
  const View kept = output.view().crop(3, 2, 9, 8);
  copy(image_of(mask), kept);
  match_template(image, output, output.view().crop(50, 60, 9, 8),
                 {.extent = Extent::same, .mask = kept});
  EXPECT_TRUE(has_scores(output, test));
  match_template(image, image, image.view().crop(50, 60, 9, 8),
                 {.extent = Extent::same, .mask = image_of(mask)});
  EXPECT_TRUE(has_scores(image, test));
}

TEST_P(MatchTest, TheBitsRepeatAtAnyThreadLimit) {
  Random random(6);
  for (int i = 0; i < 4; ++i) {
    const int side = i < 2 ? 5 : 40;
    const MatchCase test =
        planted(draw(Scene::faint_patches, {420, 300}, i % 2 == 0 ? uint8 : float32, random), side,
                side, random);
    const Image image = image_of(test.image, device());
    const Image pattern = image_of(test.pattern.pixels, device());
    const Bytes first = bytes_of(match_template(image, pattern));
    for (const int threads : {1, 3, 0}) {
      set_thread_limit(threads);
      EXPECT_TRUE(bytes_of(match_template(image, pattern)) == first) << i << ", limit " << threads;
    }
  }
}

TEST_P(MatchTest, APlanReadsItsTemplateWhenItRuns) {
  Random random(7);
  MatchCase test = {random.pixels({40, 30, 3}),
                    {random.pixels({6, 5, 3}), Score::ssd, Extent::same}};
  const Image image = image_of(test.image, device());
  Image pattern(uint8, {6, 5, 3}, device());
  const Plan plan = plan_match_template(image.format(), pattern, {Score::ssd, Extent::same});
  const auto [left, top, width, height] = plan.footprint;
  EXPECT_THAT((std::array{left, top, width, height}), testing::ElementsAre(-3, -2, 6, 5));
  Image output(plan.result.type, plan.result.shape, device());
  for (int run = 0; run < 2; ++run) {
    test.pattern.pixels = random.pixels(pattern.shape());
    copy(image_of(test.pattern.pixels), pattern);
    plan.run(image, output);
    EXPECT_TRUE(has_scores(output, test));
  }
  EXPECT_THAT([&] { plan.run(image.view().crop(0, 0, 9, 9), output); },
              fails_with("the plan is for"));
}

TEST_P(MatchTest, HostPixelsTravelAndTheTemplateMayBeAnywhere) {
  Random random(8);
  const bool is_cpu = device() == Device::cpu();
  const Shape shapes[] = {{70, 40, 3}, {3001, 1500}, {100, 90, 2, 200}, {999, 801, 3, 2}};
  for (int i = 0; i < (is_cpu ? 1 : 12); ++i) {
    MatchCase test = planted(random.pixels(shapes[i % 4], kPixelTypes[i % 5]), 12, 9, random);
    const Pixels mask = draw_mask(12, 9, random);
    test.pattern = {test.pattern.pixels, kScores[i % 6], kExtents[i % 3], mask};
    const int planes = i < 6 ? 1 : test.image.shape.channels;
    const auto laid_out = [&](const Pixels& pixels, Device place) {
      return image_of(planes > 1 ? planes_of(pixels) : pixels, place);
    };
    const Device place = random.one_of({device(), Device::cpu()});
    const Image scores = match_template(
        laid_out(test.image, Device::cpu()), laid_out(test.pattern.pixels, place),
        {kScores[i % 6], kExtents[i % 3], image_of(mask, place), planes, {}, device()});
    EXPECT_EQ(scores.device(), Device::cpu());
    EXPECT_TRUE(has_scores(scores, test));
  }
}

TEST(MatchErrors, NameTheCause) {
  const Image image = image_of(flat({8, 6}, 1));
  const Image pattern = image_of(flat({3, 2}, 1));
  const auto with = [&](Format format) {
    return [&image, format] { match_template(image, Image(format.type, format.shape)); };
  };
  EXPECT_THAT(with({uint8, {9, 2}}), fails_with("9x2, and does not fit in the 8x6 image"));
  EXPECT_THAT(with({uint8, {2, 7}}), fails_with("does not fit"));
  EXPECT_THAT(with({uint8, {2, 2, 3}}), fails_with("1 channels but the template has 3"));
  EXPECT_THAT(with({uint8, {2, 2, 1, 2}}), fails_with("the template is a batch"));
  EXPECT_THAT(with({complex64, {2, 2}}), fails_with("the template is complex64"));
  const auto under = [&](const MatchOptions& options) {
    return [&, options] { match_template(image, pattern, options); };
  };
  EXPECT_THAT(under({.mask = image}), fails_with("the mask is 8x6"));
  EXPECT_THAT(under({.mask = Image(uint8, {3, 2, 3})}), fails_with("one channel"));
  EXPECT_THAT(under({.mask = ConstView(nullptr, uint8, {3, 2})}), fails_with("mask"));
  EXPECT_THAT(under({.planes = 3}), fails_with("not made of 3 planes"));
  EXPECT_THAT(under({.device = Device::cuda(99)}), fails_with("cuda:99 is not available"));
  const auto into = [&](Format format) {
    return [&, format] {
      Image output(format.type, format.shape);
      match_template(image, output, pattern);
    };
  };
  EXPECT_THAT(into({float32, {8, 6}}), fails_with("the result is 6x5"));
  EXPECT_THAT(into({int32, {6, 5}}), fails_with("scores are float32"));
  EXPECT_THAT([&] { match_template(Image(complex64, {8, 6}), pattern); },
              fails_with("the image is complex64"));
  EXPECT_THAT(([&] { match_template(image, {pattern.view().data, uint8, {0, 2}}); }),
              fails_with("match_template: the template"));
}

}  // namespace
}  // namespace pixkern::test
