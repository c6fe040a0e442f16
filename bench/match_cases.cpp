#include <fmt/core.h>

#include <algorithm>

#include <pixkern/names.hpp>

#include "match.hpp"

namespace pixkern::bench {

std::string MatchCase::name() const {
  const auto suffix = [](bool applies, const char* word, auto value) {
    return applies ? fmt::format(":{}{}", word, value) : "";
  };
  const std::string_view operation =
      count > 0 ? "find" : std::ranges::find(kScoreNames, score, &Named<Score>::value)->name;
  return fmt::format("{}:{}x{}/{}:{}x{}x{}", operation, width, height, name_of(type), shape.width,
                     shape.height, shape.channels) +
         suffix(is_masked, "mask", "") + suffix(shape.batch > 1, "batch", shape.batch) +
         suffix(offset > 0, "offset", offset) + suffix(count > 0, "count", count) +
         suffix(threshold.has_value(), "over", threshold.value_or(0)) +
         suffix(templates > 1, "templates", templates);
}

std::vector<MatchCase> fixed_match_cases() {
  using enum PixelType;
  using enum Score;
  constexpr Shape kFrame = {3840, 2160};
  std::vector<MatchCase> cases;
  const auto add = [&](std::initializer_list<int> sides, MatchCase test) {
    for (const int side : sides) {
      test.width = test.height = side;
      cases.push_back(test);
    }
  };
  add({3, 8, 16, 17, 24, 32, 48, 64, 80, 96, 112, 128, 192, 256, 384, 512, 1000}, {});
  add({3, 5, 8, 11, 16, 32, 128, 512}, {.type = float32});
  add({5, 11}, {.type = float32, .shape = {kFrame.width, kFrame.height, 3}});
  add({5, 16, 32}, {.type = float32, .shape = {640, 480}});
  add({32}, {.type = uint16});
  add({16, 32, 128}, {.score = ssd});
  add({32}, {.type = float32, .score = ssd});
  add({32}, {.score = nssd});
  add({16, 32, 64, 128}, {.is_masked = true});
  add({16, 32}, {.type = float32, .is_masked = true});
  add({16, 32, 128}, {.shape = {kFrame.width, kFrame.height, 3}});
  add({16, 32}, {.shape = {kFrame.width + 1, kFrame.height}});
  add({16, 32}, {.offset = 13});
  add({16, 64}, {.shape = {640, 480}});
  add({16}, {.shape = {128, 128}});
  add({16}, {.shape = {224, 224, 1, 64}});
  for (const int count : {1, 10, 100}) add({16, 32}, {.count = count});
  add({32}, {.count = 100, .threshold = 0.8});
  add({32}, {.count = 10, .templates = 16});
  add({32}, {.type = float32, .count = 10});
  add({16}, {.shape = {640, 480}, .count = 1});
  return cases;
}

std::vector<MatchCase> drawn_match_cases(std::uint32_t seed) {
  using enum PixelType;
  using enum Score;
  constexpr int kCount = 16;
  constexpr std::int64_t kMostSamples = 40'000'000;
  Draw draw(seed);
  std::vector<MatchCase> cases;
  while (cases.size() < kCount) {
    MatchCase test = {
        .width = draw.spread(4, 200),
        .height = draw.spread(4, 200),
        .type = draw.one_of({uint8, uint8, uint8, uint8, uint16, float32, float32}),
        .shape = {draw.spread(200, 8192), draw.spread(200, 8192), draw.one_of({1, 1, 1, 3})},
        .score = draw.one_of({zncc, zncc, zncc, zncc, ncc, ssd, nssd}),
        .is_masked = draw.one_of({false, false, false, true}),
        .offset = draw.one_of({0, 0, draw.spread(1, 20)})};
    if (test.shape.samples() < 1 << 19) test.shape.batch = draw.one_of({1, 1, draw.spread(2, 60)});
    if (test.shape.samples() < kMostSamples) cases.push_back(test);
  }
  return cases;
}

}  // namespace pixkern::bench
