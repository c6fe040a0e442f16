// The commands dct, convert and compare, and the worked example, run as a user would.
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "jpeg_harness.hpp"

namespace pixkern::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

PIXKERN_ON_EACH_DEVICE(JpegCommandOn);

nlohmann::json report(const std::string& command) {
  return nlohmann::json::parse(succeed(command + " --json"));
}

Image drawn(const Shape& shape) {
  Random random(1);
  return textured(Texture::smooth, shape, random);
}

Bytes file_named(const fs::path& path) {
  const std::string text = contents(path);
  return {text.begin(), text.end()};
}

auto shows_the_worked_case() {
  return AllOf(HasSubstr("     8     6     5     8    12    20    26    31\n"),
               HasSubstr("  4096  5461  6554  4096  2731  1638  1260  1057\n"),
               HasSubstr("coefficients\n  -125     0     1     0     0     0     0     0\n"),
               HasSubstr("reconstruction\n     5     4     4     3     3     4     4     5\n"));
}

TEST(JpegCommand, TheWorkedCase) {
  const Scratch scratch;
  EXPECT_THAT(succeed("worked_block"), shows_the_worked_case());
  save("block.pgm",
       "P2 8 8 255  4 4 4 4 4 4 4 4  4 3 3 3 3 3 3 4  4 3 2 2 2 2 3 4  4 3 2 1 1 2 3 4"
       "  4 3 2 1 1 2 3 4  4 3 2 2 2 2 3 4  4 3 3 3 3 3 3 4  4 4 4 4 4 4 4 4\n");
  EXPECT_THAT(succeed("pixkern dct block.pgm --quality 75 --block 0,0"),
              AllOf(shows_the_worked_case(), HasSubstr("95.3% (61 of 64)"),
                    HasSubstr("error\n     1     0     0    -1    -1     0     0     1\n")));
}

TEST_P(JpegCommandOn, DctReportsWhatTheFileWouldHold) {
  const Scratch scratch;
  const Image picture = drawn({75, 42, 3});
  write("in.png", picture);
  const auto found = report(
      "pixkern dct in.png --quality 60 --subsampling 422 --block 9,5 --device " + device().name());
  const Bytes file = reference::libjpeg_encode(picture, {60, jpeg::Subsampling::yuv422});
  EXPECT_EQ(found["file_bytes"], file.size());
  EXPECT_DOUBLE_EQ(found["psnr"], psnr(picture, reference::libjpeg_decode(file, 3)));
  std::int64_t zeros = 0;
  for (int i = 0; const Image& component : reference::libjpeg_coefficients(file)) {
    zeros += std::ranges::count(pixels_of(component).samples, 0);
    const auto& block = found["blocks"][i];
    const std::ptrdiff_t x = i++ == 0 ? 9 : 4;
    EXPECT_EQ(block["x"], x);
    EXPECT_EQ(block["coefficients"][1][0], component.view().row<std::int16_t>(5)[64 * x + 8]);
  }
  EXPECT_EQ(found["zero_coefficients"], zeros);
  EXPECT_EQ(found["coefficients"], 64 * 6 * (10 + 5 + 5));
}

TEST_P(JpegCommandOn, ConvertWritesLibjpegsFile) {
  const Scratch scratch;
  const Image picture = drawn({75, 42, 3});
  write("in.png", picture);
  const std::string start = "pixkern convert in.png --device " + device().name();
  succeed(start + " -o a.JPG --quality 35 --subsampling 444 --optimize --restart-interval 2");
  EXPECT_TRUE(
      same_bytes(file_named("a.JPG"),
                 reference::libjpeg_encode(picture, {35, jpeg::Subsampling::yuv444, true, 2})));
  succeed(start + " -o b.ppm");
  EXPECT_TRUE(same_image(read("b.ppm"), picture));
}

TEST(JpegCommand, ConvertKeepsAProfileWhileItFits) {
  const Scratch scratch;
  Random random(2);
  const Bytes profile = bytes_of(textured(Texture::noise, {150000, 1}, random));
  write("in.jpg", drawn({20, 10, 3}), {.metadata = {profile}});
  const auto profile_after = [](const std::string& options) {
    succeed("pixkern convert in.jpg -o out.jpg " + options);
    Metadata metadata;
    read("out.jpg", &metadata);
    return metadata.icc_profile;
  };
  EXPECT_TRUE(same_bytes(profile_after(""), profile));
  EXPECT_TRUE(profile_after("--channels 1").empty());
  EXPECT_TRUE(profile_after("--subsampling grey").empty());
}

TEST(JpegCommand, ConvertLosesNothingUnasked) {
  const Scratch scratch;
  write("deep.png", image_of(row_of({0, 257 * 100, 65535}, PixelType::uint16)));
  expect_failure("pixkern convert deep.png -o a.jpg", 2, "give --depth 8");
  expect_failure("pixkern dct deep.png", 1, "convert --depth 8");
  succeed("pixkern convert deep.png -o a.png --depth 8");
  EXPECT_TRUE(same_image(read("a.png"), image_of(row_of({0, 100, 255}))));

  write("opaque.png", image_of({{2, 1, 2}, {10, 255, 20, 255}, PixelType::uint8}));
  write("clear.png", image_of({{2, 1, 2}, {10, 255, 200, 0}, PixelType::uint8}));
  succeed("pixkern convert opaque.png -o b.pgm");
  EXPECT_TRUE(same_image(read("b.pgm"), image_of(row_of({10, 20}))));
  expect_failure("pixkern convert clear.png -o c.jpg", 2, "give --channels 1");
  expect_failure("pixkern dct clear.png", 1, "cannot hold transparency");
  succeed("pixkern convert clear.png -o c.pgm --channels 1");
  EXPECT_TRUE(same_image(read("c.pgm"), image_of(row_of({10, 0}))));

  expect_failure("pixkern convert a.png -o a.png", 2, "--overwrite");
  expect_failure("pixkern convert a.png -o a.gif", 2, "names no format");
  expect_failure("pixkern dct a.png --block 1,0", 1, "the last is 0,0");
}

TEST_P(JpegCommandOn, CompareTakesPicturesOfDifferentKinds) {
  const Scratch scratch;
  write("a.png", image_of(row_of({10, 20})));
  write("b.png", image_of({{2, 1, 4}, {10, 10, 10, 255, 20, 26, 20, 255}, PixelType::uint8}));
  write("deep.png", image_of(row_of({2570, 5140}, PixelType::uint16)));
  const auto found = report("pixkern compare a.png b.png --peak 60 --device " + device().name());
  EXPECT_DOUBLE_EQ(found["psnr"], 10 * std::log10(600));
  EXPECT_EQ(found["mean_squared_error"], 6);
  EXPECT_EQ(found["largest_error"], 6);
  EXPECT_EQ(found["differing_samples"], 1);
  EXPECT_THAT(succeed("pixkern compare a.png deep.png"),
              AllOf(HasSubstr("inf dB"), HasSubstr("0 of 2")));
  write("clear.png", image_of({{2, 1, 2}, {10, 255, 20, 250}, PixelType::uint8}));
  EXPECT_EQ(report("pixkern compare a.png clear.png")["mean_squared_error"], 25.0 / 4);
  EXPECT_EQ(report("pixkern compare clear.png deep.png")["largest_error"], 5 * 257);
  write("c.png", drawn({3, 1}));
  expect_failure("pixkern compare a.png c.png", 1, "crop them to one size");
}

}  // namespace
}  // namespace pixkern::test
