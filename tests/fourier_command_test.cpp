// The commands spectrum, register and repeat, and the deconvolution example, run as a user would.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "commands.hpp"
#include "harness.hpp"

namespace pixkern::test {
namespace {

using testing::ElementsAre;

PIXKERN_ON_EACH_DEVICE(FourierCommandOn);

/// A grey picture in another form. Where there is alpha, it is opaque.
Image recast(ConstView grey, int channels, PixelType type = PixelType::uint8) {
  const double gain = type == PixelType::uint8 ? 1 : 257;
  Pixels pixels = {{grey.shape.width, grey.shape.height, channels}, {}, type};
  for (const double level : pixels_of(grey).samples) {
    pixels.samples.insert(pixels.samples.end(), channels, gain * level);
    if (channels % 2 == 0) pixels.samples.back() = gain * 255;
  }
  return image_of(pixels);
}

/// Two windows on one scene. The second shows it 7 pixels further right and 4 higher.
struct Pair {
  Image scene = gaussian_blur(image_of(Random(1).pixels({160, 130})), 1);
  ConstView reference = scene.view().crop(10, 10, 140, 110);
  ConstView moved = scene.view().crop(3, 14, 140, 110);
};

TEST_P(FourierCommandOn, ASpectrumInNpyIsTheLibrarys) {
  const Scratch scratch;
  const Image image = image_of(Random(2).pixels({31, 20, 3}, PixelType::uint16), device());
  write("in.png", image);
  write("expected.npy", log_spectrum(image));
  succeed("pixkern spectrum in.png -o out.NPY --device " + device().name());
  EXPECT_EQ(contents("out.NPY"), contents("expected.npy"));
}

TEST_P(FourierCommandOn, ASpectrumShowsAWaveAsTwoStars) {
  const Scratch scratch;
  Pixels wave = Random(3).pixels({64, 48}, PixelType::uint16);
  for (int i = 0; i < std::ssize(wave.samples); ++i) {
    const double phase = 2 * std::numbers::pi * 5 * i / 64;
    wave.samples[i] = std::round(wave.samples[i] / 100 + 30000 * (1 + std::cos(phase)));
  }
  write("in.png", image_of(wave));
  succeed("pixkern spectrum in.png -o out.png --device " + device().name());
  const Pixels shown = pixels_of(read("out.png"));
  ASSERT_EQ(shown.type, PixelType::uint8);
  std::vector<int> bright;
  for (int i = 0; i < std::ssize(shown.samples); ++i) {
    if (shown.samples[i] > 128) bright.push_back(i - (24 * 64 + 32));
  }
  EXPECT_THAT(bright, ElementsAre(-5, 0, 5));
  EXPECT_EQ(std::ranges::min(shown.samples), 0);
  EXPECT_EQ(std::ranges::max(shown.samples), 255);
}

TEST(FourierCommand, ASpectrumHasNoAlphaAndShowsNoHiddenColour) {
  const Scratch scratch;
  write("clear.png", image_of({{3, 1, 2}, {10, 255, 99, 0, 200, 51}}));
  write("black.png", image_of(row_of({10, 0, 40})));
  succeed("pixkern spectrum clear.png -o clear.npy && pixkern spectrum black.png -o black.npy");
  EXPECT_EQ(contents("clear.npy"), contents("black.npy"));
  succeed("pixkern spectrum clear.png -o clear.jpg");
}

TEST_P(FourierCommandOn, RepeatKeepsDepthAlphaAndProfile) {
  const Scratch scratch;
  const Metadata profiled = {{'a', 'n', 'y', ' ', 'b', 'y', 't', 'e', 's'}};
  write("in.jpg", image_of(flat({2, 2}, 9)), {.metadata = profiled});
  write("in.png", image_of({{2, 1, 2}, {1000, 0, 7, 65535}, PixelType::uint16}));
  const std::string on_device = " --device " + device().name();
  succeed("pixkern repeat in.png -o out.png --x 2" + on_device);
  EXPECT_TRUE(same_pixels(pixels_of(read("out.png")),
                          {{4, 1, 2}, {1000, 0, 1000, 0, 7, 65535, 7, 65535}, PixelType::uint16}));
  succeed("pixkern repeat in.jpg -o out.jpg -x 3 -y 5" + on_device);
  Metadata kept;
  EXPECT_EQ(read("out.jpg", &kept).shape(), (Shape{6, 10}));
  EXPECT_EQ(kept.icc_profile, profiled.icc_profile);
}

TEST_P(FourierCommandOn, RegisterTakesAnyTwoFormsOfPicture) {
  const Scratch scratch;
  const Pair pair;
  for (int channels = 1; channels <= 4; ++channels) {
    write("a.png", recast(pair.reference, channels));
    write("b.png", recast(pair.moved, 5 - channels, PixelType::uint16));
    const auto found = nlohmann::json::parse(
        succeed("pixkern register a.png b.png --json --device " + device().name()));
    EXPECT_NEAR(found.at("dx"), 7, 0.05);
    EXPECT_NEAR(found.at("dy"), -4, 0.05);
    EXPECT_GT(found.at("response"), 0.5);
  }
  EXPECT_EQ(succeed("pixkern register a.png a.png"), "dx 0.000  dy 0.000  response 1.000\n");
}

TEST_P(FourierCommandOn, RegisterMovesThePictureBack) {
  const Scratch scratch;
  const Pair pair;
  write("a.png", pair.reference);
  write("b.png", recast(pair.moved, 4));
  succeed("pixkern register a.png b.png -o out.png --border constant --device " + device().name());
  const Image aligned = read("out.png");
  Pixels overlap = pixels_of(recast(pair.reference.crop(3, 7, 127, 100), 4));
  overlap.tolerance = 1;
  EXPECT_TRUE(same_pixels(pixels_of(aligned.view().crop(3, 7, 127, 100)), overlap));
  EXPECT_TRUE(has_uniform_alpha(aligned.view().crop(136, 0, 4, 110), 0));
}

TEST(FourierCommand, BadCallsAreNamedAndLoseNothing) {
  const Scratch scratch;
  const Pair pair;
  write("a.png", pair.reference);
  write("b.png", pair.moved);
  write("large.png", pair.scene);
  const auto names = scratch.names();
  const std::string inputs = contents("a.png") + contents("b.png");
  expect_failure("pixkern register a.png large.png -o out.png", 1, "140x110 but the moved");
  expect_failure("pixkern register absent.png b.png", 1, "absent.png: No such file");
  expect_failure("pixkern register a.png b.png --device cuda:99", 1, "cuda:99 is not available");
  expect_failure("pixkern register a.png b.png >/dev/full", 1, "standard output");
  expect_failure("pixkern register a.png b.png -o ./a.png", 2, "the output is the reference");
  expect_failure("pixkern register a.png b.png -o b.png", 2, "--overwrite");
  expect_failure("pixkern register a.png b.png -o out.gif", 2, "names no format");
  expect_failure("pixkern register a.png b.png -o ''", 2, "name a file");
  expect_failure("pixkern register a.png b.png --border wrap", 2, "requires --output");
  expect_failure("pixkern register a.png", 2, "moved is required");
  expect_failure("pixkern spectrum a.png -o a.png", 2, "--overwrite");
  expect_failure("pixkern spectrum a.png -o out.png --border wrap", 2, "--border");
  expect_failure("pixkern spectrum a.png -o out.png --device gpu", 2, "names no device");
  expect_failure("pixkern repeat a.png -o out.png", 2, "needs --x, --y or both");
  expect_failure("pixkern repeat a.png -o out.png --x 0", 2, "from 1 to");
  expect_failure("pixkern repeat a.png -o out.png --x 1000 --y 1000", 1, "140000x110000");
  EXPECT_EQ(scratch.names(), names);
  EXPECT_EQ(contents("a.png") + contents("b.png"), inputs);
  succeed("pixkern register a.png b.png -o b.png --overwrite");
  EXPECT_NE(contents("a.png") + contents("b.png"), inputs);
}

double psnr(const fs::path& a, const fs::path& b) {
  const std::vector<double> first = pixels_of(read(a)).samples;
  const std::vector<double> second = pixels_of(read(b)).samples;
  double squares = 0;
  for (std::size_t i = 0; i < first.size(); ++i) squares += std::pow(first[i] - second.at(i), 2);
  return 10 * std::log10(255.0 * 255 * static_cast<double>(first.size()) / squares);
}

TEST(Examples, DeconvolutionSharpens) {
  const Scratch scratch;
  // The kernel is the disc of radius 2.
  succeed(
      "draw_scene scene.png && pixkern filter scene.png -o soft.png"
      " -k '0 0 1 0 0; 0 1 1 1 0; 1 1 1 1 1; 0 1 1 1 0; 0 0 1 0 0' &&"
      " richardson_lucy soft.png sharp.png 2 40");
  EXPECT_GT(psnr("sharp.png", "scene.png"), psnr("soft.png", "scene.png") + 3);
}

}  // namespace
}  // namespace pixkern::test
