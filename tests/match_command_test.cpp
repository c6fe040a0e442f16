// The command match, run as a user would.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "files.hpp"
#include "harness.hpp"

namespace pixkern::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;
using Colour = std::vector<double>;

PIXKERN_ON_EACH_DEVICE(MatchCommandOn);

json found(const std::string& arguments, Device device = Device::cpu(), int status = 0) {
  const Outcome outcome = run("pixkern match --json " + arguments + " --device " + device.name());
  EXPECT_EQ(outcome.status, status) << arguments << ": " << outcome.text;
  return json::parse(outcome.text);
}

/// Each as "template@left,top".
std::vector<std::string> places(const json& matches) {
  std::vector<std::string> all;
  for (const json& match : matches) {
    all.push_back(fmt::format("{}@{},{}", match.at("template").dump(), match.at("left").dump(),
                              match.at("top").dump()));
  }
  return all;
}

double& at(Pixels& pixels, std::int64_t x, std::int64_t y, int channel = 0) {
  return pixels.samples[(y * pixels.shape.width + x) * pixels.shape.channels + channel];
}

Pixels plain(int width, int height, const Colour& colour) {
  Pixels pixels = {{width, height, static_cast<int>(colour.size())}, {}};
  for (int i = 0; i < width * height; ++i)
    pixels.samples.insert(pixels.samples.end(), colour.begin(), colour.end());
  return pixels;
}

/// Lays RGBA pixels over RGB ones.
void paste(Pixels sprite, Pixels& ground, int left, int top) {
  for (int i = 0; i < sprite.shape.width * sprite.shape.height * 3; ++i) {
    const std::int64_t x = i / 3 % sprite.shape.width;
    const std::int64_t y = i / 3 / sprite.shape.width;
    double& sample = at(ground, left + x, top + y, i % 3);
    sample = std::round(std::lerp(sample, at(sprite, x, y, i % 3), at(sprite, x, y, 3) / 255));
  }
}

/// An anti-aliased ring in 11x11, whose colour is `colour`, or else random.
Pixels ring(const Colour& colour = {}, double opacity = 255) {
  Random random(5);
  Pixels pixels = random.pixels({11, 11, 4});
  for (int y = 0; y < 11; ++y) {
    for (int x = 0; x < 11; ++x) {
      const double coverage = std::clamp(1.7 - std::abs(std::hypot(x - 5, y - 5) - 3), 0.0, 1.0);
      const double alpha = at(pixels, x, y, 3) = std::round(opacity * coverage);
      // As a drawing program rounds it.
      for (int i = 0; i < std::ssize(colour) && alpha > 0; ++i)
        at(pixels, x, y, i) = std::round(std::round(colour[i] * alpha / 255) * 255 / alpha);
    }
  }
  return pixels;
}

struct Files : Scratch {
  Files() {
    write("in.png", image);
    write("a.png", image.view().crop(20, 7, 9, 6));
    write("b.png", image.view().crop(3, 20, 7, 8));
  }

  Image image = image_of(Random(1).pixels({40, 30, 3}));
};

TEST_P(MatchCommandOn, PrintsATableOrJson) {
  const Files files;
  EXPECT_EQ(run("pixkern match in.png b.png a.png -n 2 --device " + device().name()).text,
            "    x      y  left  top  width  height   score  template  file\n"
            "20.00   7.00    20    7      9       6  1.0000         1  a.png\n"
            " 3.00  20.00     3   20      7       8  1.0000         0  b.png\n");
  EXPECT_EQ(found("in.png a.png --count all --threshold 0.9", device()),
            json::parse(R"([{"x": 20, "y": 7, "left": 20, "top": 7, "width": 9, "height": 6,
                             "score": 1, "template": 0, "file": "a.png"}])"));
  EXPECT_EQ(found("in.png a.png b.png --each --count 3", device()).size(), 6);
  EXPECT_EQ(found("in.png a.png b.png --count all --min-distance 50", device()).size(), 1);
}

TEST(MatchCommand, OddNamesStayText) {
  const Files files;
  fs::rename("a.png", "é\"\x1b\n\xc2\x9b\xff");
  EXPECT_EQ(found("in.png é*").at(0).at("file"), "é\"\x1b\n\xc2\x9b\uFFFD");
  EXPECT_THAT(run("pixkern match in.png é*").text, HasSubstr(R"(é"\x1b\x0a\xc2\x9b\xff)"));
}

TEST_P(MatchCommandOn, WithNoMatchTheOutputsAreStillWritten) {
  const Files files;
  EXPECT_EQ(found("in.png a.png --score ssd -t -1 --extent same --scores s.npy --draw d.png",
                  device(), 3),
            json::array());
  write("expected.npy",
        match_template(files.image, read("a.png"),
                       {.score = Score::ssd, .extent = Extent::same, .device = device()}));
  EXPECT_EQ(contents("s.npy"), contents("expected.npy"));
  EXPECT_EQ(contents("d.png"), contents("in.png"));
  write("black.png", image_of(flat({12, 12}, 0)));
  EXPECT_EQ(found("black.png a.png --score nssd --scores s.png", device(), 3), json::array());
  EXPECT_EQ(run("pixkern match black.png a.png -t 0.5").text,
            "pixkern: no match passed --threshold\n");
}

TEST(MatchCommand, TheBestScoreIsWhite) {
  const Files files;
  for (const std::string score : {"zncc", "ssd"}) {
    found("in.png a.png --scores s.png --score " + score);
    Pixels shown = pixels_of(read("s.png"));
    EXPECT_EQ(at(shown, 20, 7), 255);
    EXPECT_EQ(std::ranges::min(shown.samples), 0);
  }
}

TEST(MatchCommand, OutlinesAreClippedAndInColour) {
  const Scratch scratch;
  const Image image = image_of(Random(2).pixels({9, 8}, PixelType::uint16));
  write("in.png", image);
  write("a.png", image.view().crop(0, 0, 4, 5));
  found("in.png a.png --draw out.png");
  Pixels expected = pixels_of(convert_pixels(image, 3, PixelType::uint16));
  for (int i = 0; i < 5 * 6 * 3; ++i) {
    const int x = i / 3 % 5;
    const int y = i / 15;
    if (x == 0 || x >= 3 || y == 0 || y >= 4)
      at(expected, x, y, i % 3) = i % 3 == 1 && x < 4 && y < 5 ? 65535 : 0;
  }
  EXPECT_TRUE(same_pixels(pixels_of(read("out.png")), expected));
}

TEST_P(MatchCommandOn, GreyAndColourAndDepthsMix) {
  const Files files;
  for (const std::string name : {"in", "a"}) {
    const Image colour = read(name + ".png");
    const Image grey = convert_pixels(colour, 1, PixelType::uint8);
    write(name + "-grey.png", grey);
    write(name + "-rgb.png", convert_pixels(grey, 3, PixelType::uint8));
    write(name + "-deep.png", convert_pixels(colour, 3, PixelType::uint16, 257));
  }
  for (const std::string form : {"-grey", "-rgb", "-deep"}) {
    for (const auto& pair : {"in" + form + ".png a.png", "in.png a" + form + ".png"}) {
      // An RGB template's lack of colour counts.
      const bool is_copy = pair != "in.png a-rgb.png";
      const json matches = found(pair + (is_copy ? " --score ssd -t 0" : ""), device());
      EXPECT_THAT(places(matches), ElementsAre("0@20,7")) << pair;
    }
  }
  EXPECT_THAT(places(found("in.png a-grey.png b.png -n all -t 1", device())),
              ElementsAre("0@20,7", "1@3,20"));
}

TEST_P(MatchCommandOn, AGreyedOutButtonIsNotTheColouredOne) {
  const Scratch scratch;
  Pixels ground = plain(40, 12, {255, 255, 255});
  paste(plain(4, 4, {200, 0, 0, 255}), ground, 4, 4);
  paste(plain(4, 4, {60, 60, 60, 255}), ground, 24, 4);
  const Image image = image_of(ground);
  write("in.png", image);
  write("button.png", image.view().crop(22, 2, 8, 8));
  EXPECT_THAT(places(found("in.png button.png -n all -t 0.99", device())), ElementsAre("0@22,2"));
}

TEST_P(MatchCommandOn, OnlyOpaquePixelsOfATemplateCount) {
  const Scratch scratch;
  Pixels ground = Random(3).pixels({40, 20, 3});
  paste(ring(), ground, 5, 4);
  write("in.png", image_of(ground));
  write("ring.png", image_of(ring()));
  write("faint.png", image_of(ring({}, 100)));
  EXPECT_THAT(places(found("in.png ring.png faint.png --each -t 0.999", device())),
              ElementsAre("0@5,4", "1@5,4"));

  // A mask leaves out more.
  paste(plain(5, 11, {0, 0, 0, 255}), ground, 5, 4);
  write("in.png", image_of(ground));
  Pixels mask = plain(11, 11, {0, 0, 1});
  paste(plain(5, 11, {0, 0, 0, 255}), mask, 0, 0);
  write("mask.png", image_of(mask));
  found("in.png ring.png -t 0.9", device(), 3);
  EXPECT_THAT(places(found("--mask mask.png in.png ring.png -t 0.999", device())),
              ElementsAre("0@5,4"));
}

TEST_P(MatchCommandOn, HiddenColoursOfAnImageDoNotMatch) {
  const Scratch scratch;
  Pixels pixels = Random(4).pixels({30, 20, 4});
  for (int i = 0; i < 30 * 20; ++i) at(pixels, i, 0, 3) = 255;
  write("opaque.png", image_of(pixels));
  write("a.png", image_of(pixels).view().crop(2, 3, 8, 8));
  found("opaque.png a.png -t 1 --draw out.jpg", device());
  for (int i = 0; i < 30 * 12; ++i) at(pixels, i, 0, 3) = 0;
  write("in.png", image_of(pixels));
  found("in.png a.png -t 0.6", device(), 3);

  // Yet a black glyph shows on transparency.
  Image sheet = image_of(plain(30, 20, {0, 0, 0, 0}));
  copy(image_of(ring({0, 0, 0})), sheet.view().crop(12, 6, 11, 11));
  write("in.png", sheet);
  write("a.png", image_of(ring({0, 0, 0})));
  EXPECT_THAT(places(found("in.png a.png -t 0.999 -n all", device())), ElementsAre("0@12,6"));
}

TEST_P(MatchCommandOn, AGlyphIsFoundInAnyColourOnAnyOther) {
  const Scratch scratch;
  Pixels ground = plain(70, 16, {255, 255, 255});
  paste(plain(14, 16, {20, 20, 30, 255}), ground, 14, 0);
  paste(plain(14, 16, {0, 130, 0, 255}), ground, 28, 0);
  paste(ring({0, 0, 0}), ground, 0, 0);
  paste(ring({255, 255, 255}), ground, 15, 2);
  paste(ring({255, 0, 0}), ground, 29, 3);
  paste(ring(), ground, 50, 5);
  const Image image = image_of(ground);
  write("in.png", image);
  write("blue.png", image_of(ring({30, 90, 200})));
  write("faint.png", image_of(ring({30, 90, 200}, 40)));
  write("grey.png", convert_pixels(image_of(ring({99, 99, 99})), 2, PixelType::uint16, 257));
  for (const std::string glyph : {"blue.png", "faint.png", "grey.png"}) {
    EXPECT_THAT(places(found("in.png -n all -t 0.99 " + glyph, device())),
                UnorderedElementsAre("0@0,0", "0@15,2", "0@29,3"));
  }

  write("gaudy.png", image_of(ring()));
  write("copy.png", image.view().crop(29, 3, 11, 11));
  EXPECT_THAT(places(found("in.png blue.png gaudy.png copy.png -n all -t 0.99", device())),
              UnorderedElementsAre("0@0,0", "0@15,2", "2@29,3", "1@50,5"));
  EXPECT_EQ(found("in.png blue.png gaudy.png -n 2", device()).size(), 2);
  EXPECT_THAT(places(found("in.png blue.png gaudy.png -n 9 --min-distance 99", device())),
              testing::SizeIs(1));
  // Under this score its colour counts.
  write("red.png", image_of(ring({255, 0, 0})));
  EXPECT_THAT(places(found("in.png red.png --score ssd", device())), ElementsAre("0@29,3"));
}

TEST_P(MatchCommandOn, ASolidShapeIsNotJustAnEdge) {
  const Scratch scratch;
  Pixels half = plain(12, 8, {0, 0, 0, 0});
  for (int i = 0; i < 6 * 8; ++i) at(half, i % 6, i / 6, 3) = 255;
  Pixels ground = plain(60, 30, {200, 200, 200});
  paste(half, ground, 0, 0);
  paste(half, ground, 20, 10);
  paste(plain(6, 30, {0, 0, 0, 255}), ground, 45, 0);
  write("in.png", image_of(ground));
  write("half.png", image_of(half));
  write("veil.png", image_of(plain(6, 8, {0, 0, 0, 128})));
  for (const std::string glyph : {"half.png", "veil.png"}) {
    EXPECT_THAT(places(found("in.png -n all -t 0.95 " + glyph, device())),
                ElementsAre("0@0,0", "0@20,10"));
  }
}

TEST(MatchCommand, BadCallsAreNamedAndLoseNothing) {
  const Files files;
  write("flat.png", image_of(flat({9, 6}, 0)));
  write("clear.png", image_of(flat({3, 3, 4}, 0)));
  fs::create_symlink("out.png", "link.png");
  const auto names = files.names();
  const std::tuple<const char*, int, const char*> cases[] = {
      {"in.png a.png flat.png --draw out.png", 1, "flat.png: the template is flat"},
      {"a.png in.png", 1, "in.png: the template is 40x30, and does not fit"},
      {"in.png clear.png", 1, "clear.png: the template is wholly transparent"},
      {"in.png a.png absent.png", 1, "absent.png: No such file"},
      {"in.png a.png --mask b.png", 1, "b.png: the mask is 7x8 but a.png is 9x6"},
      {"in.png a.png --mask flat.png", 1, "a.png with flat.png: the mask"},
      {"in.png a.png --scores out.npy --draw absent/out.png", 1, "does not exist"},
      {"in.png a.png --device cuda:99", 1, "cuda:99 is not available"},
      {"in.png a.png >/dev/full", 1, "standard output"},
      {"in.png", 2, "template is required"},
      {"in.png a.png --count 0", 2, "from 1 to"},
      {"in.png a.png --threshold nan", 2, "not a number"},
      {"in.png a.png --threshold 90", 2, "for 90%, give 0.9"},
      {"in.png a.png --min-distance -1", 2, "from 0 to"},
      {"in.png a.png --mask a.png --mask a.png", 2, "give one, or one for each"},
      {"in.png a.png b.png --scores out.npy", 2, "one template"},
      {"in.png a.png --scores out.npy --draw out.gif", 2, "names no format"},
      {"in.png a.png --draw ./in.png", 2, "would replace an input"},
      {"in.png a.png --scores a.png", 2, "would replace an input"},
      {"in.png a.png --mask flat.png --draw flat.png", 2, "would replace an input"},
      {"in.png a.png --scores ./out.png --draw link.png", 2, "the same file"}};
  for (const auto& [arguments, status, words] : cases) {
    const Outcome outcome = run(std::string("pixkern match ") + arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.text, HasSubstr(words));
  }
  EXPECT_EQ(files.names(), names);
}

}  // namespace
}  // namespace pixkern::test
