// Template matching on seeded random parameters, hard pictures and large sizes.
#include <fmt/core.h>

#include "files.hpp"
#include "match_scenes.hpp"

namespace pixkern::test {
namespace {

PIXKERN_ON_EACH_DEVICE(MatchSweep);
PIXKERN_ON_EACH_DEVICE(MatchLarge);
using MatchFrame = OnGpu;

using enum PixelType;

/// A GPU has the time for more.
int rounds(Device device, int on_cpu) { return device == Device::cpu() ? on_cpu : 3 * on_cpu; }

/// Mostly beside a multiple of a vector's or a fragment's length.
int draw_side(Random& random, int most) {
  const int step = random.one_of({1, 4, 4, 16, 32});
  return std::clamp(step * random.between(1, std::max(most / step, 1)) + random.between(-1, 1), 1,
                    most);
}

Placement draw_placement(Random& random) {
  if (random.between(0, 2) == 0) return {};
  return {random.between(0, 19), random.between(0, 9), random.between(0, 5)};
}

void draw_options(MatchCase& test, Random& random) {
  const Shape& shape = test.pattern.pixels.shape;
  test.pattern.score = random.between(0, 3) == 0 ? Score::zncc : kScores[random.between(0, 5)];
  test.pattern.extent = random.one_of({Extent::valid, Extent::valid, Extent::same, Extent::full});
  if (random.between(0, 2) == 0) {
    test.pattern.mask =
        draw_mask(static_cast<int>(shape.width), static_cast<int>(shape.height), random);
  }
  test.is_planar = random.between(0, 2) == 0;
  test.input_placement = draw_placement(random);
  test.output_placement = draw_placement(random);
}

MatchCase draw_case(PixelType type, Random& random) {
  const int width = draw_side(random, random.one_of({9, 34, 70}));
  const int height = draw_side(random, width > 34 ? 18 : random.one_of({9, 34, 66}));
  const int across = draw_side(random, random.one_of({20, 130, 601 - width}));
  const int down = random.between(1, across > 130 ? 9 : 40);
  const Shape shape = {width + across - 1, height + down - 1, random.one_of({1, 1, 1, 2, 3, 3, 4}),
                       random.one_of({1, 1, 1, 2, 3})};
  const auto scene = static_cast<Scene>(
      random.between(0, 1) * random.between(0, (type == float32 ? kScenes : kWholeScenes) - 1));
  MatchCase test = planted(draw(scene, shape, type, random), width, height, random);
  draw_options(test, random);
  return test;
}

void sweep(Device device, int first_seed, int count,
           const std::function<MatchCase(Random&)>& make) {
  for (int seed = first_seed; seed < first_seed + count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Random random(seed);
    check_match(device, make(random));
  }
}

TEST_P(MatchSweep, Bytes) {
  sweep(device(), 1000, rounds(device(), 70),
        [](Random& random) { return draw_case(uint8, random); });
}

TEST_P(MatchSweep, WiderTypes) {
  sweep(device(), 2000, rounds(device(), 50), [](Random& random) {
    return draw_case(random.one_of({uint16, int16, int32, float32, float32}), random);
  });
}

TEST_P(MatchSweep, TheTemplateHasATypeOfItsOwn) {
  Random random(1);
  for (int i = 0; i < 25; ++i) {
    const PixelType type = kPixelTypes[i % 5];
    MatchCase test =
        planted(converted(random.pixels({50, 20, 1 + i % 3}), kPixelTypes[i / 5]), 9, 6, random);
    draw_options(test, random);
    test.pattern.pixels = converted(test.pattern.pixels, type);
    check_match(device(), test);
    test.pattern.pixels = random.pixels(test.pattern.pixels.shape, type);
    check_match(device(), test);
  }
}

TEST_P(MatchSweep, EveryWidthOfAByteTemplate) {
  Random random(2);
  for (int width = 1; width <= (device() == Device::cpu() ? 67 : 200); ++width) {
    const int height = 1 + width % 5;
    MatchCase test = planted(random.pixels({width + 70, height + 4}), width, height, random);
    test.input_placement = draw_placement(random);
    check_match(device(), test);
  }
}

TEST_P(MatchSweep, EveryHeightOfAByteTemplate) {
  Random random(3);
  for (int height = 1; height <= (device() == Device::cpu() ? 35 : 200); ++height) {
    const int width = 2 + height % 7;
    check_match(device(), planted(random.pixels({40, height + 20}), width, height, random));
  }
}

TEST_P(MatchSweep, PointsLinesAndTheWholeImage) {
  Random random(4);
  const std::pair<int, int> sizes[] = {{1, 1}, {1, 23}, {37, 1}, {1, 2}, {2, 1}, {37, 23}};
  for (const auto& [width, height] : sizes) {
    for (int i = 0; i < 12; ++i) {
      MatchCase test = planted(random.pixels({37, 23, 1 + i % 4 / 3}, i < 6 ? uint8 : float32),
                               width, height, random);
      test.pattern.score = kScores[i % 6];
      test.pattern.extent = kExtents[random.between(0, 2)];
      check_match(device(), test);
    }
  }
}

TEST_P(MatchSweep, TemplatesLargerThanTheImage) {
  sweep(device(), 3000, rounds(device(), 30), [](Random& random) {
    const PixelType type = random.one_of({uint8, uint8, uint16, float32});
    const int channels = random.one_of({1, 1, 3});
    const Shape image = {random.one_of({1, 2, 7, 30}), random.one_of({1, 3, 12}), channels};
    const Shape pattern = {draw_side(random, 40), image.height + draw_side(random, 17), channels};
    MatchCase test = {random.pixels(image, type), {random.pixels(pattern, type)}};
    draw_options(test, random);
    test.pattern.extent = random.one_of({Extent::same, Extent::full});
    return test;
  });
}

TEST_P(MatchSweep, LongBatchesAndTallImages) {
  Random random(5);
  for (const PixelType type : {uint8, float32}) {
    for (const Shape& shape : {Shape{9, 8, 1, 700}, {4, 70'000}, {70'000, 3}})
      check_match(device(), planted(random.pixels(shape, type), 3, 3, random));
  }
  if (device() == Device::cpu()) return;
  // Past the limits of a launch grid.
  for (const Shape& shape : {Shape{4, 3, 1, 70'000}, {3, 1'100'000}})
    check_match(device(), planted(random.pixels(shape), 3, 2, random));
}

/// Each score, with and without a mask, on each scene.
void check_scenes(Device device, PixelType type, int scenes, int scores_per_scene) {
  Random random(static_cast<int>(type));
  for (int i = 0; i < scenes * scores_per_scene && !testing::Test::HasFailure(); ++i) {
    const int scene = i / scores_per_scene;
    SCOPED_TRACE(fmt::format("scene {}", scene));
    const int width = random.one_of({3, 5, 8, 13});
    const int height = random.one_of({3, 4, 9});
    const Shape shape = {120, 50, random.one_of({1, 1, 1, 3})};
    MatchCase test =
        planted(draw(static_cast<Scene>(scene), shape, type, random), width, height, random);
    // Many a template that is cut from these is flat, which makes most scores 0.
    if (random.between(0, 3) == 0)
      test.pattern.pixels = draw(Scene::bright, test.pattern.pixels.shape, type, random);
    const int turn = i % scores_per_scene;
    test.pattern.score = turn < 2 ? Score::zncc : kScores[(scene + turn) % 6];
    test.pattern.extent = random.one_of({Extent::valid, Extent::valid, Extent::same});
    if ((turn + turn / 8) % 2 == 1) test.pattern.mask = draw_mask(width, height, random);
    check_match(device, test);
  }
}

TEST_P(MatchSweep, HardFloatScenes) {
  check_scenes(device(), float32, kScenes, device() == Device::cpu() ? 8 : 14);
}

TEST_P(MatchSweep, HardIntegerScenes) {
  for (const PixelType type : {uint8, uint16, int16, int32})
    check_scenes(device(), type, kWholeScenes, device() == Device::cpu() ? 3 : 14);
}

// Tiles then hold very different magnitudes, and some have nothing wrong with them.
TEST_P(MatchLarge, HardScenesOverSeveralTiles) {
  Random random(6);
  const Shape shape = device() == Device::cpu() ? Shape{530, 300} : Shape{1500, 900};
  for (int i = 0; i < rounds(device(), kScenes); ++i) {
    SCOPED_TRACE(fmt::format("scene {}", i % kScenes));
    const int side = random.one_of({12, 17, 24});
    MatchCase test =
        planted(draw(static_cast<Scene>(i % kScenes), shape, float32, random), side, side, random);
    if (i >= kScenes) draw_options(test, random);
    check_match(device(), test);
  }
}

TEST_P(MatchLarge, TheLargestSumsOfBytes) {
  // The last side that an int32 holds, and the first that it does not.
  for (const int side : {181, 182}) {
    for (int i = 0; i < 12; ++i) {
      const int channels = i == 3 || i == 4 ? 4 : 1;
      Pixels image = flat({side + 20, side + 2, channels}, 255);
      for (std::size_t sample = 0; sample < image.samples.size(); ++sample) {
        const auto pixel = static_cast<int>(sample / channels);
        const bool is_odd = (pixel % (side + 20) + pixel / (side + 20)) % 2 == 1;
        if (i < 6 ? pixel == 3 * (side + 21) : is_odd) image.samples[sample] = 0;
      }
      MatchCase test = {image, {cut(image, {2, 1}, side, side), kScores[i % 6]}, {{2, 1}}};
      if (i % 6 == 4) test.pattern.pixels = flat(test.pattern.pixels.shape, 0);
      if (i % 4 == 1) test.pattern.mask = flat({side, side}, 255);
      check_match(device(), test);
    }
  }
}

struct Large {
  Shape image;
  PixelType type;
  int width;
  int height;
  Score score = Score::zncc;
  bool is_masked = false;
  Extent extent = Extent::valid;
  Scene scene = Scene::noise;
};

void check_large(Device device, const std::vector<Large>& cases) {
  Random random(cases.size());
  for (const Large& large : cases) {
    MatchCase test = planted(draw(large.scene, large.image, large.type, random), large.width,
                             large.height, random);
    test.pattern.score = large.score;
    test.pattern.extent = large.extent;
    if (large.is_masked) test.pattern.mask = draw_mask(large.width, large.height, random);
    test.input_placement = draw_placement(random);
    test.output_placement = draw_placement(random);
    check_match(device, test);
  }
}

TEST_P(MatchLarge, Templates) {
  using enum Score;
  check_large(device(), {{{400, 300}, uint8, 128, 128},
                         {{260, 200, 3}, uint8, 96, 80, ssd, true},
                         {{300, 200}, float32, 128, 128, zncc, true, Extent::same, Scene::bright},
                         {{450, 330}, uint8, 300, 200, nssd},
                         {{400, 250, 2}, uint16, 300, 200, zncc, false, Extent::full},
                         {{640, 600}, uint8, 520, 520},
                         {{560, 540}, uint16, 520, 520, ssd, false, Extent::valid, Scene::bright},
                         {{1100, 60}, uint8, 830, 20, ncc},
                         {{60, 1100}, uint8, 20, 830},
                         {{1300, 50}, float32, 1030, 7, zcc, true},
                         {{50, 1300}, int32, 7, 1030, cc, false, Extent::same}});
}

TEST_P(MatchLarge, TemplatesThatNearlyFillTheImage) {
  using enum Score;
  check_large(device(),
              {{{1900, 1100}, float32, 1900, 1100, zncc, false, Extent::valid, Scene::bright},
               {{402, 305, 3}, uint16, 400, 300, zncc, true},
               {{301, 208, 1, 3}, float32, 300, 200, ssd},
               {{70'001, 2}, uint8, 70'000, 1, ncc},
               {{2, 70'004}, int16, 1, 70'000, nssd}});
}

TEST_P(MatchLarge, Images) {
  check_large(device(), {{{2100, 1300}, uint8, 16, 16},
                         {{1101, 701}, uint8, 49, 33, Score::ssd, true, Extent::same},
                         {{1300, 700}, float32, 32, 40},
                         {{601, 400, 3, 2}, uint16, 25, 31, Score::ncc, false, Extent::full}});
}

TEST_P(MatchLarge, Photographs) {
  const std::set<fs::path> photos = corpus("photos");
  if (photos.empty()) GTEST_SKIP() << kNoCorpus;
  Random random(7);
  for (const fs::path& path : photos) {
    SCOPED_TRACE(path);
    Pixels photo = pixels_of(read(path));
    if (device() == Device::cpu())
      photo = cut(photo, anywhere(photo.shape, 250, 170, random), 250, 170);
    const PixelType type = random.one_of({uint8, float32});
    const int width = draw_side(random, 66);
    const int height = draw_side(random, 66);
    MatchCase test = planted(converted(photo, type), width, height, random);
    draw_options(test, random);
    check_match(device(), test);
  }
}

TEST_F(MatchFrame, OfBytes) {
  constexpr Shape kFrame = {3840, 2160};
  check_large(Device::cuda(), {{kFrame, uint8, 32, 32},
                               {{3841, 2161}, uint8, 64, 64, Score::ssd, true, Extent::same},
                               {kFrame, uint8, 128, 128},
                               {kFrame, uint8, 1000, 1000},
                               {{1920, 1080, 3}, uint8, 24, 24, Score::zncc, true},
                               {{224, 224, 1, 64}, uint8, 16, 16}});
}

TEST_F(MatchFrame, OfWiderTypes) {
  constexpr Shape kFrame = {3840, 2160};
  check_large(Device::cuda(),
              {{kFrame, float32, 8, 8, Score::zncc, false, Extent::same, Scene::sparse_nans},
               {kFrame, float32, 32, 32, Score::zncc, false, Extent::valid, Scene::faint_patches},
               {kFrame, uint16, 200, 130, Score::nssd, true}});
}

TEST_F(MatchFrame, MoreScoresThanOnePartHolds) {
  check_large(Device::cuda(), {{{8200, 4200}, uint16, 12, 12}, {{310, 310, 1, 400}, uint16, 9, 9}});
}

}  // namespace
}  // namespace pixkern::test
