// find_template, and the back ends' search for peaks.
#include <fmt/core.h>

#include <cfloat>
#include <cmath>

#include "core/backend.hpp"
#include "match_scenes.hpp"
#include "ops/match.hpp"

namespace pixkern::test {
namespace {

PIXKERN_ON_EACH_DEVICE(FindTest);

using enum PixelType;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr int kAll = FindOptions::kAll;

/// Exactly, so not refined.
auto is_at(double x, double y) {
  return testing::AllOf(testing::Field(&Match::x, x), testing::Field(&Match::y, y));
}

Pixels periodic(const Pixels& cell, int across, int down) {
  Pixels pixels = flat({across * cell.shape.width, down * cell.shape.height}, 0);
  for (int i = 0; i < across * down; ++i)
    paste(cell, {i % across * cell.shape.width, i / across * cell.shape.height}, pixels);
  return pixels;
}

/// Waves of several lengths, moved right and down.
Pixels smooth_scene(const Shape& shape, double dx, double dy) {
  Pixels pixels = {shape, {}};
  for (int row = 0; row < shape.height; ++row) {
    for (int column = 0; column < shape.width; ++column) {
      const double x = column - dx;
      const double y = row - dy;
      pixels.samples.push_back(128 + 30 * (std::sin(0.31 * x) + std::sin(0.27 * y) +
                                           std::sin(0.004 * x * x) + std::sin(0.005 * y * y)));
    }
  }
  return converted(pixels, float32);
}

/// With a template of 1, cc's map is the image.
std::vector<Match> peaks_in(Device device, const Pixels& map, FindOptions options) {
  options.score = Score::cc;
  return check_find(device, map, {row_of({1})}, options);
}

TEST_P(FindTest, ACopyIsFoundUnrefined) {
  Random random(1);
  for (int i = 0; i < 12; ++i) {
    const Pixels image = random.pixels({90, 50, 1 + i % 3}, kPixelTypes[i % 5]);
    const Score score = std::array{Score::zncc, Score::ncc, Score::ssd, Score::nssd}[i % 4];
    const std::vector<Match> found = check_find(device(), image, {cut(image, {31, 17}, 9, 6)},
                                                {.score = score, .extent = kExtents[i % 3]});
    ASSERT_THAT(found, ElementsAre(is_at(31, 17)));
    EXPECT_EQ(found[0].score, is_distance(score) ? 0 : 1);
  }
}

TEST_P(FindTest, ANearCopyDoesNotTieWithTheCopy) {
  Pixels image = flat({90, 60}, 250);
  image.samples[40 * 90 + 70] = 245;
  EXPECT_THAT(check_find(device(), image, {cut(image, {62, 32}, 16, 16)}, {.score = Score::ncc}),
              ElementsAre(is_at(62, 32)));
}

TEST_P(FindTest, AParabolaRefinesEachAxisExceptAtTheEdge) {
  const Pixels map = {{4, 3}, {0, 7, 0, 0, 3, 8, 5, 0, 0, 5, 0, 6}};
  EXPECT_THAT(peaks_in(device(), map, {.count = kAll}),
              ElementsAre(is_at(1.125, 0.75), is_at(3, 2)));
}

TEST_P(FindTest, FractionsOfAPixel) {
  Random random(2);
  const Pixels pattern = cut(smooth_scene({90, 80}, 0, 0), {35, 30}, 32, 32);
  for (int i = 0; i < 8; ++i) {
    const double dx = random.real(-5, 5);
    const double dy = random.real(-5, 5);
    const std::vector<Match> found = check_find(device(), smooth_scene({90, 80}, dx, dy), {pattern},
                                                {.score = i % 2 == 0 ? Score::zncc : Score::ssd});
    ASSERT_THAT(found, SizeIs(1));
    EXPECT_NEAR(found[0].x, 35 + dx, 0.05);
    EXPECT_NEAR(found[0].y, 30 + dy, 0.05);
  }
}

TEST_P(FindTest, TheThresholdAndTheDistanceAreInclusive) {
  Pixels map = flat({12, 9}, 0);
  paste(row_of({9}), {2, 2}, map);
  paste(row_of({8}), {5, 6}, map);
  EXPECT_THAT(peaks_in(device(), map, {kAll, 8, 5}), ElementsAre(is_at(2, 2), is_at(5, 6)));
  EXPECT_THAT(peaks_in(device(), map, {kAll, 8, 5.01}), ElementsAre(is_at(2, 2)));
  EXPECT_THAT(peaks_in(device(), map, {kAll, 8.01, 5}), ElementsAre(is_at(2, 2)));
  EXPECT_THAT(peaks_in(device(), map, {kAll, 9.01}), IsEmpty());
}

TEST_P(FindTest, APlateauHasOnePeak) {
  Pixels map = flat({300, 70}, 0);
  EXPECT_THAT(peaks_in(device(), map, {.count = kAll}), ElementsAre(is_at(0, 0)));
  paste(flat({200, 50}, 7), {31, 15}, map);
  EXPECT_THAT(peaks_in(device(), map, {kAll, 1}), ElementsAre(is_at(31.5, 15.5)));
}

TEST_P(FindTest, ThousandsOfTiesGoInRowOrder) {
  const Pixels cell = Random(3).pixels({4, 3});
  const Pixels image = periodic(cell, 100, 50);
  for (const Score score : {Score::zncc, Score::ssd}) {
    EXPECT_THAT(check_find(device(), image, {cell}, {.count = 3, .score = score}),
                ElementsAre(is_at(0, 0), is_at(4, 0), is_at(8, 0)));
    const double perfect = is_distance(score) ? 0 : 1;
    EXPECT_THAT(
        check_find(device(), image, {cell}, {.count = kAll, .threshold = perfect, .score = score}),
        SizeIs(5000));
    // Nearly all peaks lose to a match, so the search has to look far down.
    EXPECT_THAT(check_find(device(), image, {cell, cell},
                           {.count = 5, .min_distance = 140, .score = score}),
                SizeIs(5));
  }
}

TEST_P(FindTest, MorePeaksThanOneSearchReturns) {
  const Pixels map = Random(4).pixels({1100, 700});
  EXPECT_GT(peaks_in(device(), map, {.count = kAll, .min_distance = 0}).size(), 1 << 16);
  EXPECT_THAT(peaks_in(device(), map, {.count = 100, .min_distance = 30}), SizeIs(100));
}

TEST_P(FindTest, NansAndInfiniteDistancesAreNoMatches) {
  const Pixels pattern = row_of({1, 2, 4}, float32);
  Pixels image = flat({70, 40}, NAN, float32);
  for (const Score score : kScores)
    EXPECT_THAT(check_find(device(), image, {pattern}, {.count = 3, .score = score}), IsEmpty());
  paste(row_of({1, 3, 4}), {50, 20}, image);
  EXPECT_THAT(check_find(device(), image, {pattern}, {.count = 3}), ElementsAre(is_at(50, 20)));
  EXPECT_THAT(check_find(device(), flat({9, 9}, 0), {pattern}, {.score = Score::nssd}), IsEmpty());
}

TEST_P(FindTest, RandomSearches) {
  for (int seed = 0; seed < (device() == Device::cpu() ? 80 : 300) && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Random random(seed);
    const Shape shape = {random.between(20, 150), random.between(20, 50), random.one_of({1, 1, 3}),
                         random.one_of({1, 1, 3})};
    const PixelType type = random.one_of({uint8, uint8, int16, float32});
    const Scene scene = random.one_of({Scene::noise, Scene::noise, Scene::patches, Scene::columns,
                                       Scene::last_bit, Scene::blobs, Scene::sparse_nans});
    Pixels image = draw(scene, shape, type, random);
    std::vector<Pixels> patterns;
    std::vector<std::optional<Pixels>> masks;
    for (int i = random.one_of({1, 1, 2, 5}); i > 0; --i) {
      const int width = random.between(2, 18);
      const int height = random.between(1, 12);
      Pixels& pattern = patterns.emplace_back(random.pixels({width, height, shape.channels}, type));
      std::optional<Pixels>& mask = masks.emplace_back();
      // Two kept pixels that differ give every score a meaning.
      pattern.samples[0] = pattern.samples[shape.channels] == 1 ? 2 : 1;
      if (random.between(0, 3) == 0)
        paste(row_of({1, 1}), {}, mask.emplace(draw_mask(width, height, random)));
      for (int copies = random.between(0, 2); copies > 0; --copies)
        paste(pattern, anywhere(shape, width, height, random), image);
    }
    FindOptions options = {.count = random.one_of({1, 1, 2, 7, 100, kAll}),
                           .each = random.between(0, 2) == 0,
                           .score = kScores[random.between(0, 5)],
                           .extent = kExtents[random.between(0, 2)],
                           .planes = random.one_of({1, shape.channels})};
    if (random.between(0, 1) == 0) options.min_distance = random.one_of({0.0, 1.0, 2.5, 13.0, 1e6});
    const std::vector<Match> found = check_find(device(), image, patterns, options, masks);
    if (found.empty() || seed % 2 == 0) continue;
    options.threshold = found[found.size() / 2].score;
    EXPECT_FALSE(check_find(device(), image, patterns, options, masks).empty());
  }
}

TEST_P(FindTest, TemplatesOfVeryDifferentSizesKeepTheLesserDistance) {
  Random random(9);
  std::vector<Pixels> patterns;
  for (const int side : {2, 40, 5, 17}) patterns.push_back(random.pixels({side, side + 1}));
  check_find(device(), random.pixels({90, 70}), patterns,
             {.count = FindOptions::kAll, .extent = Extent::full});
}

TEST_P(FindTest, SomePicturesOfABatchNeedMorePeaks) {
  Random random(10);
  Pixels batch = random.pixels({200, 40, 1, 7});
  // Their best peaks are a crowd of ties at one end.
  const Pixels tile = random.pixels({3, 3});
  for (const int picture : {1, 3, 4, 6}) {
    for (int i = 0; i < 60 * 40; ++i)
      batch.samples[(picture * 40 + i / 60) * 200 + i % 60] = tile.samples[i / 60 % 3 * 3 + i % 3];
  }
  EXPECT_EQ(check_find(device(), batch, {tile}, {.count = 2, .min_distance = 80}).size(), 14);
}

TEST_P(FindTest, ThreeHundredTemplates) {
  Random random(5);
  const Pixels image = random.pixels({60, 40});
  std::vector<Pixels> patterns;
  patterns.reserve(300);
  for (int i = 0; i < 300; ++i) patterns.push_back(cut(image, {i % 50, i / 50}, 4 + i % 3, 5));
  const std::vector<Match> found = check_find(device(), image, patterns, {.each = true});
  ASSERT_THAT(found, SizeIs(300));
  for (int i = 0; i < 300; ++i) EXPECT_EQ(found[i].template_index, i);
  EXPECT_THAT(check_find(device(), image, patterns, {.count = 40}), SizeIs(40));
}

TEST_P(FindTest, LargeImagesAndLongBatches) {
  Random random(6);
  const Shape large = device() == Device::cpu() ? Shape{700, 400} : Shape{3840, 2160};
  for (const PixelType type : {uint8, float32}) {
    const MatchCase test = planted(random.pixels(large, type), 24, 16, random);
    for (const int count : {1, 100})
      EXPECT_THAT(check_find(device(), test.image, {test.pattern.pixels}, {count}), SizeIs(count));
  }
  const Pixels batch = random.pixels({20, 12, 1, 150});
  for (const int count : {1, kAll})
    EXPECT_GE(check_find(device(), batch, {cut(batch, {3, 2, 77}, 5, 4)}, {count}).size(), 150);
}

TEST_P(FindTest, HostPixelsTravel) {
  const Image image = image_of(Random(7).pixels({200, 100, 3, 2}));
  const Image there = image.to(device());
  const ConstView pattern = there.view().images(1, 1).crop(40, 30, 12, 12);
  const std::vector<Match> found = find_template(image, pattern, {.count = 4, .device = device()});
  ASSERT_THAT(found, SizeIs(8));
  EXPECT_THAT(found[4], is_at(40, 30));
  EXPECT_TRUE(same_matches(found, find_template(there, pattern, {.count = 4})));
}

void expect_prefix(Peaks peaks, const Pixels& map, int picture, const FindOptions& options) {
  const std::vector<Match> ranking = reference::ranked_peaks(map, picture, options);
  ASSERT_TRUE(peaks.is_defined);
  ASSERT_LE(std::ssize(peaks.best), std::min<std::int64_t>(options.count, std::ssize(ranking)));
  EXPECT_EQ(peaks.best.empty(), ranking.empty());
  EXPECT_TRUE(!peaks.is_complete || peaks.best.size() == ranking.size());
  EXPECT_TRUE(peaks.is_complete || options.count < map.shape.width * map.shape.height);
  std::ranges::sort(peaks.best, {}, [&](const Peak& peak) {
    return std::tuple(-merit_of(options.score, peak.score), peak.y, peak.x);
  });
  for (std::size_t i = 0; i < peaks.best.size(); ++i) {
    const auto& [x, y, score, beside, above_and_below] = peaks.best[i];
    ASSERT_TRUE(x == ranking[i].left && y == ranking[i].top) << i << " is at " << x << ", " << y;
    const auto at = [&](int dx, int dy) {
      return reference::score_in(map, {ranking[i].left + dx, ranking[i].top + dy, picture});
    };
    ASSERT_TRUE(
        same_pixels(row_of({score, beside[0], beside[1], above_and_below[0], above_and_below[1]}),
                    row_of({at(0, 0), at(-1, 0), at(1, 0), at(0, -1), at(0, 1)})));
  }
}

TEST_P(FindTest, TheBackEndGivesAPrefixOfTheRanking) {
  Random random(8);
  const Pixels images[] = {random.pixels({150, 61, 1, 2}), periodic(random.pixels({5, 3}), 40, 30),
                           draw(Scene::nan_region, {130, 70}, float32, random)};
  for (int i = 0; i < 9; ++i) {
    const Score score = std::array{Score::zncc, Score::ssd, Score::zcc}[i / 3];
    const Image image = image_of(images[i % 3], device());
    const Image patterns[] = {image_of(random.pixels({5, 4}), device()),
                              image_of(random.pixels({2, 9}))};
    std::vector<Matching> jobs;
    std::vector<Pixels> maps;
    for (const Image& pattern : patterns) {
      jobs.push_back(plan_matching("test", "template", image, pattern, {score}));
      maps.push_back(pixels_of(match_template(image, pattern, {score})));
    }
    const auto pictures = static_cast<int>(image.shape().batch);
    for (const int wanted : {1, 2, 25, 217, 1000, 20'000}) {
      SCOPED_TRACE(fmt::format("case {}, wanted {}", i, wanted));
      FindOptions options = {.count = wanted, .score = score};
      if (wanted % 2 == 1 && score == Score::zncc) options.threshold = 0.5;
      const PeakSearch search = {wanted, options.threshold ? 0.5F : -FLT_MAX};
      const std::vector<Peaks> all = backend_for(device()).find_peaks(jobs, search, {});
      ASSERT_EQ(std::ssize(all), 2 * pictures);
      for (int j = 0; j < 2 * pictures; ++j)
        expect_prefix(all[j], maps[j / pictures], j % pictures, options);
    }
  }
}

TEST_P(FindTest, TemplatesWithoutAScoreAreRefused) {
  for (int i = 0; i < 8; ++i) {
    const PixelType type = i % 2 == 0 ? uint8 : float32;
    const Device place = i % 4 < 2 ? device() : Device::cpu();
    const Shape shape = i < 4 ? Shape{3, 2} : Shape{40, 33};
    const Image image = image_of(Random(i).pixels({50, 40}, type), device());
    const auto search = [&](const Pixels& pattern, Score score, const Pixels& mask) {
      return [=, &image] {
        const Image kept = image_of(mask, place);
        find_template(image, image_of(pattern, place), {.masks = {kept.view()}, .score = score});
      };
    };
    const Pixels level = converted(flat(shape, 77.7), type);
    const Pixels all = flat(shape, 1);
    Pixels dotted = level;
    Pixels holed = all;
    dotted.samples[1] = holed.samples[1] = 0;
    EXPECT_THAT(search(dotted, Score::zncc, holed), fails_with("flat under its mask, so zncc"));
    EXPECT_NO_THROW(search(dotted, Score::zncc, all)());
    EXPECT_NO_THROW(search(level, Score::ssd, all)());
    for (const Score score : kScores)
      EXPECT_THAT(search(dotted, score, flat(shape, 0)),
                  fails_with("mask of the template is all 0"));
    for (const Score score : {Score::ncc, Score::nssd})
      EXPECT_THAT(search(flat(shape, 0, type), score, all), fails_with("the template is all 0"));
    const Image good = image_of(dotted, place);
    const Image bad = image_of(level, place);
    EXPECT_THAT(([&] { find_template(image, std::vector<ConstView>{good, bad}); }),
                fails_with("the template at index 1 is flat"));
    dotted.type = float32;
    dotted.samples[1] = i < 4 ? NAN : INFINITY;
    EXPECT_THAT(search(dotted, kScores[i % 6], all), fails_with("not finite at (1, 0)"));
  }
}

TEST(FindErrors, NameTheCause) {
  const Image image = image_of(Random(9).pixels({8, 6}));
  const auto under = [&](const FindOptions& options) {
    return [&, options] { find_template(image, image, options); };
  };
  EXPECT_THAT(under({.count = 0}), fails_with("the count is 0"));
  EXPECT_THAT(under({.threshold = NAN}), fails_with("the threshold is nan"));
  EXPECT_THAT(under({.min_distance = -1}), fails_with("min_distance is -1"));
  EXPECT_THAT(under({.masks = {std::nullopt, std::nullopt}}), fails_with("2 masks for 1"));
  EXPECT_THAT([&] { find_template(image, std::vector<ConstView>()); }, fails_with("is empty"));
  const Image colour(uint8, {2, 2, 3});
  EXPECT_THAT(([&] { find_template(image, std::vector<ConstView>{image, colour}); }),
              fails_with("the template at index 1 has 3"));
}

}  // namespace
}  // namespace pixkern::test
