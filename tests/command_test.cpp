// The pixkern command and the examples, run as a user would.
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "files.hpp"
#include "harness.hpp"

namespace pixkern::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

PIXKERN_ON_EACH_DEVICE(CommandOn);

std::string inline_text(const Table& taps) {
  std::vector<std::string> rows;
  for (const auto& row : taps) rows.push_back(fmt::format("{}", fmt::join(row, " ")));
  return fmt::format("'{}'", fmt::join(rows, "; "));
}

/// What a command makes of a file.
Pixels filtered(const std::string& arguments, const fs::path& input = "in.png",
                const std::string& command = "filter") {
  const Outcome outcome =
      run(fmt::format("pixkern {} '{}' -o out.png {}", command, input.string(), arguments));
  EXPECT_EQ(outcome.status, 0) << outcome.text;
  Pixels result = pixels_of(read("out.png"));
  fs::remove("out.png");
  return result;
}

TEST_P(CommandOn, EveryOptionReachesTheFilter) {
  const Scratch scratch;
  const Pixels pixels = Random(1).pixels({70, 40, 3});
  write("in.png", image_of(pixels));
  const auto expect = [&](const std::string& arguments, const Filter& filter) {
    EXPECT_TRUE(
        same_pixels(filtered(arguments + " --device " + device().name()), apply(filter, pixels)))
        << arguments;
  };
  const Table taps = {{-1, 2, 3}, {4, 5, 7}};
  const std::string kernel = "--kernel " + inline_text(taps);
  expect(kernel, {taps, {Scale::sum()}});
  expect(kernel +
             " --flip --scale 23 --anchor 2,0 --border constant --fill 200 --rounding toward_zero",
         {taps,
          {23, Anchor{2, 0}},
          {.border = Border::constant, .fill = 200, .rounding = Rounding::toward_zero},
          true});
  expect("--row '1 2 4' --column '3; 1' --extent full --border wrap --threads 1",
         {outer_product({1, 2, 4}, {3, 1}),
          {Scale::sum()},
          {.border = Border::wrap, .extent = Extent::full}});
  expect("--column '-1 0 1' --extent valid", {{{-1}, {0}, {1}}, {}, {.extent = Extent::valid}});
}

TEST_P(CommandOn, BlursAndRealTapsAtEitherDepth) {
  const Scratch scratch;
  const std::string on_device = " --device " + device().name();
  for (const PixelType type : {PixelType::uint8, PixelType::uint16}) {
    const Pixels pixels = Random(6).pixels({70, 40, 3}, type);
    const Image image = image_of(pixels, device());
    write("in.png", image);
    const auto expect_blur = [&](const std::string& arguments, const Image& expected) {
      EXPECT_TRUE(
          same_pixels(filtered(arguments + on_device, "in.png", "blur"), pixels_of(expected)))
          << arguments;
    };
    expect_blur("--sigma 1.5", gaussian_blur(image, 1.5));
    expect_blur(
        "-s 2 --sigma-y 0.5 --radius 3 --border constant --fill 9 --extent full --rounding "
        "toward_zero --dtype uint16",
        gaussian_blur(
            image, 2,
            {0.5, 3, Border::constant, 9, Extent::full, Rounding::toward_zero, PixelType::uint16}));
    expect_blur("--size 5", box_blur(image, 5));
    expect_blur("--size 010x3", box_blur(image, {10, 3}));
    expect_blur("--size 51,2 --border wrap", box_blur(image, {51, 2}, {.border = Border::wrap}));
    EXPECT_TRUE(same_pixels(filtered("-k '0.1 0.25; 1e-1 .5'" + on_device),
                            apply({{{0.1, 0.25}, {0.1, 0.5}}, kNormalised}, pixels)));
  }
}

TEST_P(CommandOn, TheMethodReachesTheFilter) {
  const Scratch scratch;
  const Image image = image_of(Random(8).pixels({70, 40}), device());
  write("in.png", image);
  for (const auto& [name, method] : kMethodNames) {
    const auto expect = [&, word = name](const std::string& command, const Image& expected) {
      write("expected.npy", expected);
      run(fmt::format("pixkern {} in.png -o out.npy --dtype float32 --method {} --device {}",
                      command, word, device().name()));
      EXPECT_EQ(contents("out.npy"), contents("expected.npy")) << command << " by " << word;
    };
    const FilterOptions options = {.dtype = PixelType::float32, .method = method};
    expect("filter -k '1 2; 3 5'",
           correlate(image, Kernel({{1, 2}, {3, 5}}, kNormalised), options));
    expect("blur -s 3", gaussian_blur(image, 3, GaussianOptions::with(options)));
  }
}

TEST(Command, EachHelpHasAnExample) {
  for (const std::string name :
       {"filter", "blur", "bilateral", "match", "spectrum", "register", "repeat", "devices"}) {
    EXPECT_THAT(run("pixkern " + name + " --help").text, HasSubstr("  pixkern " + name + " "));
  }
}

TEST(Command, NamedKernels) {
  const Scratch scratch;
  const Image image = image_of(Random(7).pixels({30, 20}));
  write("in.png", image);
  EXPECT_TRUE(same_pixels(filtered("-k sobel-x"),
                          pixels_of(sobel(image, Axis::x, {.dtype = PixelType::uint8}))));
  EXPECT_TRUE(same_pixels(filtered("-k sobel-y"),
                          pixels_of(sobel(image, Axis::y, {.dtype = PixelType::uint8}))));
  EXPECT_TRUE(same_pixels(filtered("-k laplacian"), filtered("-k '0 1 0; 1 -4 1; 0 1 0'")));
  EXPECT_TRUE(same_pixels(filtered("-k sharpen"), filtered("-k '0 -1 0; -1 5 -1; 0 -1 0'")));
}

TEST(Command, OptionsMayComeBeforeTheInput) {
  const Scratch scratch;
  save("in.pgm", "P2 2 1 255 0 3");
  EXPECT_EQ(run("pixkern blur --size 5 in.pgm -o out.png").status, 0);
}

TEST(Command, WrongBlursAreWrongUsage) {
  for (const char* arguments : {"", "--sigma -1", "--size 0", "--size 1,2,3", "--sigma 1 --size 3",
                                "--size 3 --radius 2", "--sigma nan", "--size 2.5"}) {
    EXPECT_EQ(run(fmt::format("pixkern blur in.png -o out.png {}", arguments)).status, 2)
        << arguments;
  }
}

TEST_P(CommandOn, EveryOptionReachesTheBilateralFilter) {
  const Scratch scratch;
  Pixels pixels = Random(7).pixels({70, 40, 3}, PixelType::uint16);
  std::fill_n(pixels.samples.begin() + 300, 60, 9);
  const Pixels guide = Random(8).pixels({70, 40, 3});
  write("in.png", image_of(pixels));
  write("guide.png", image_of(guide));
  const auto expect = [&](const std::string& arguments, const reference::BilateralFilter& filter) {
    const Pixels result =
        filtered(arguments + " --device " + device().name(), "in.png", "bilateral");
    EXPECT_TRUE(same_pixels(result, apply(filter, pixels))) << arguments;
  };
  expect("--sigma-space 1.5 --sigma-range 2e4", {1.5, 2e4});
  expect("-s 3 -r 3e4 --radius 2 --window disc --distance l1 --border constant --fill 500",
         {3,
          3e4,
          {.radius = 2,
           .window = Window::disc,
           .distance = Distance::l1,
           .border = Border::constant,
           .fill = 500}});
  expect("-s 1 -r 50 --guide guide.png --distance channelwise --missing 9 --fill-missing",
         {1, 50, {.distance = Distance::channelwise, .missing = 9, .fill_missing = true}, guide});
}

TEST(Command, TheBilateralFilterKeepsAlphaAndSpreadsNoHiddenColour) {
  const Scratch scratch;
  write("in.png", image_of({{4, 1, 2}, {100, 255, 104, 30, 90, 0, 7, 0}}));
  EXPECT_THAT(filtered("-s 99 -r 1e6 --radius 1 --border replicate", "in.png", "bilateral").samples,
              ElementsAre(101, 255, 102, 30, 90, 0, 7, 0));
  EXPECT_THAT(filtered("-s 1 -r 9 --missing 104 --fill-missing", "in.png", "bilateral").samples,
              ElementsAre(100, 255, 100, 30, 90, 0, 7, 0));
}

TEST(Command, WrongBilateralFiltersLoseNothing) {
  const Scratch scratch;
  write("in.png", image_of(flat({4, 4}, 1)));
  write("out.png", image_of(flat({5, 4}, 2)));
  const auto outcome = [](const std::string& arguments) {
    return run("pixkern bilateral in.png -o out.png " + arguments);
  };
  for (const char* arguments :
       {"-s 1", "-s 0 -r 1", "-s 1 -r nan", "-s 200 -r 1", "-s 1 -r 1 --radius 256",
        "-s 1 -r 1 --fill-missing", "-s 1 -r 1 --extent valid", "-s 1 -r 1 --method fft",
        "-s 1 -r 1 --guide out.png"}) {
    EXPECT_EQ(outcome(arguments).status, 2) << arguments;
  }
  EXPECT_THAT(outcome("-s 1 -r 1 --guide out.png --overwrite").text, HasSubstr("the guide is 5x4"));
  EXPECT_THAT(outcome("-s 1 -r 1 --missing 256").text, HasSubstr("does not fit the picture"));
  EXPECT_TRUE(same_pixels(pixels_of(read("out.png")), flat({5, 4}, 2)));
}

TEST_P(CommandOn, LargePhotographsEqualTheReference) {
  const auto files = corpus("photos-large");
  if (files.empty()) GTEST_SKIP() << kNoCorpus;
  const Scratch scratch;
  const Filter filter = {Random(2).table(9, 9, -20, 99), {Scale::sum()}};
  const std::string arguments =
      fmt::format("--kernel {} --device {}", inline_text(filter.taps), device().name());
  for (const fs::path& file : files) {
    EXPECT_TRUE(same_pixels(filtered(arguments, file), apply(filter, pixels_of(read(file)))))
        << file;
  }
}

TEST(Command, KernelsAsPeopleWriteThem) {
  const Scratch scratch;
  write("in.png", image_of(Random(3).pixels({9, 9})));
  const Pixels expected = filtered("--kernel '1 -2 3; 4 5 6'");
  for (const char* text :
       {"1 -2 3\n4 5 6", "\xEF\xBB\xBF# note\r\n1,-2,3\r\n\r\n4, 5, 6 # more\r\n",
        "1;-2;3\n4;5;6\n;;\n", "1\t-2\t+3\r4.0\t5\t6e0\r", "1 -2 3; 4 5 6;\n",
        "[[ 1 -2  3]\n [ 4  5  6]]", "{{1, -2, 3}, {4, 5, 6}}", "[[1 -2\n 3]\n [4\n 5 6]]",
        "{\n\t{\n1, -2, 3\n},\n\t{4, 5, 6},\n}", "[1 -2 3\n 4 5 6]", ",\"1\",-2,3\n,4,5,6"}) {
    save("kernel.txt", text);
    EXPECT_TRUE(same_pixels(filtered("--kernel kernel.txt"), expected)) << text;
  }
  EXPECT_TRUE(same_pixels(filtered("--kernel '1,-2,3;4,5,6'"), expected));
}

TEST(Command, SignedResultsGoToNpy) {
  const Scratch scratch;
  save("in.pgm", "P2 2 1 255 0 3");
  ASSERT_EQ(run("pixkern filter in.pgm -o out.npy -k '1 -1' --dtype int16").status, 0);
  EXPECT_THAT(contents("out.npy"), testing::EndsWith(std::string("\x03\x00\xFD\xFF", 4)));
  ASSERT_EQ(run("pixkern filter in.pgm -o out.npy -k '1 -1' --scale 2 --dtype float32").status, 0);
  EXPECT_THAT(contents("out.npy"), HasSubstr("'<f4'"));
  EXPECT_THAT(contents("out.npy"), testing::EndsWith(std::string("\0\0\xC0\x3F\0\0\xC0\xBF", 8)));
}

TEST(Command, AnEdgeFilterKeepsOpacity) {
  const Scratch scratch;
  write("in.png", image_of({{3, 1, 2}, {10, 255, 20, 255, 50, 128}}));
  EXPECT_THAT(filtered("--row '-1 0 1'").samples, ElementsAre(0, 255, 40, 255, 0, 128));
  EXPECT_THAT(filtered("--row '-1 0 1' --extent valid").samples, ElementsAre(40, 255));
}

TEST_P(CommandOn, HiddenColoursDoNotSpread) {
  const Scratch scratch;
  const std::string on_device = " --device " + device().name();
  write("in.png", image_of({{3, 1, 2}, {200, 255, 200, 51, 7, 0}}));
  EXPECT_THAT(filtered("--size 3,1 --border replicate" + on_device, "in.png", "blur").samples,
              ElementsAre(200, 187, 200, 102, 200, 17));
  EXPECT_THAT(filtered("--row '1 1 1' --border constant --fill 102" + on_device).samples,
              ElementsAre(176, 136, 200, 102, 135, 51));
  // An opaque picture fades into a clear border, and does not darken.
  write("in.png", image_of({{1, 1, 4}, {9000, 20, 300, 65535}, PixelType::uint16}));
  EXPECT_THAT(
      filtered("--size 5,1 --border constant --rounding toward_zero" + on_device, "in.png", "blur")
          .samples,
      ElementsAre(9000, 20, 300, 13107));
}

TEST(Command, BadInputIsNamedAndLosesNothing) {
  const Scratch scratch;
  write("in.png", image_of(Random(4).pixels({90, 4})));
  save("cut.png", contents("in.png").substr(0, 200));
  save("commas.txt", "0,5 1 0,5\n");
  save("shifted.txt", ",1,2\n3,4,\n");
  save("errors.txt", "#N/A,2\n3,4\n");
  save("column.txt", "1,25\r\n0,5\r\n1,25\r\n");
  save("quoted.csv", "\"0,25\",\"0,5\",\"0,25\"\n");
  save("wrapped.txt",
       "[0.54881350 0.71518937 0.60276338 0.54488318 0.42365480 0.64589411\n"
       " 0.43758721 0.89177300 0.96366276 0.38344152 0.79172504 0.52889492]\n");
  save("out.png", "precious");
  const auto before = scratch.names();
  const auto expect = [&](const std::string& arguments, int status, const std::string& words) {
    const Outcome outcome = run("pixkern filter -o out.png " + arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.text, HasSubstr(words));
    EXPECT_EQ(contents("out.png"), "precious");
    EXPECT_EQ(scratch.names(), before);
  };
  expect("absent.png -k 1", 1, "absent.png: No such file");
  expect("cut.png -k 1", 1, "truncated");
  expect("in.png -k sobel", 2, "named kernels are sobel-x");
  expect("in.png -k '1 nan'", 2, "finite");
  expect("in.png -k absent.txt", 1, "absent.txt: No such file");
  expect("in.png --column '1 1 1 1 1' --extent valid", 1, "larger than the 90x4 image");
  expect("in.png -k 1 --device cuda:99", 1, "cuda:99 is not available");
  expect("'\x1b[2J' -k 1", 1, "\\x1b[2J");
  expect("in.png -k '1 2; 3'", 2, "ragged");
  expect("in.png -k '1 x'", 2, "\"x\" is not a number");
  expect("in.png -k '1,,2'", 2, "empty");
  expect("in.png -k commas.txt", 2, "line 1: commas");
  expect("in.png -k column.txt", 2, "decimal commas");
  expect("in.png -k '0,5;0,5'", 2, "decimal commas");
  expect("in.png -k quoted.csv", 2, "a cell has a decimal comma");
  expect("in.png -k wrapped.txt", 2, "NumPy wrapped");
  expect("in.png -k 1 --quality 0x10", 2, "not a whole number from 1 to 100");
  expect("in.png -k shifted.txt", 2, "line 2: a cell is empty");
  expect("in.png -k errors.txt", 2, "\"#N/A\" is not a number");
  expect("in.png -k '1/2 (1)'", 2, "\"1/2\" is not a number");
  expect("in.png -k 1 --border constant --fill 300", 1, "255");
  expect("in.png -k 1 --scale 0", 2, "scale is 0");
  expect("in.png -k 1 --dtype int16", 2, ".npy");
  expect("in.png -k 1 --border clamp", 2, "replicate");
  expect("in.png -k 1 --fill 9", 2, "--border constant");
  expect("in.png", 2, "--kernel");
  expect("./out.png -k 1", 2, "--overwrite");
}

TEST(Command, AFailedWriteLeavesTheOldFile) {
  const Scratch scratch;
  write("in.png", image_of(Random(5).pixels({300, 300})));
  for (const std::string name : {"out.png", "out.jpg", "out.pgm"}) {
    save(name, "precious");
    const auto before = scratch.names();
    const Outcome outcome = run("ulimit -f 8; pixkern filter in.png -k 1 -o " + name);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.text, HasSubstr("File too large"));
    EXPECT_EQ(contents(name), "precious");
    EXPECT_EQ(scratch.names(), before);
  }
}

TEST(Command, ListsDevices) {
  EXPECT_THAT(run("pixkern devices").text, testing::StartsWith("cpu "));
  const auto list = nlohmann::json::parse(run("pixkern devices --json").text);
  EXPECT_EQ(list.size(), devices().size());
  EXPECT_EQ(list.at(0).at("device"), "cpu");
}

TEST(Examples, SharpenTheScene) {
  const Scratch scratch;
  ASSERT_EQ(run("draw_scene in.png && sharpen in.png sharp.png").status, 0);
  EXPECT_TRUE(same_pixels(pixels_of(read("sharp.png")),
                          filtered("-k '0 -1 0; -1 6 -1; 0 -1 0' --border replicate")));
}

using CudaExamples = OnGpu;

TEST_F(CudaExamples, BlurInAPitchedBuffer) {
  const Scratch scratch;
  ASSERT_EQ(run("draw_scene in.png && pitched_buffer in.png soft.png").status, 0);
  EXPECT_TRUE(same_pixels(pixels_of(read("soft.png")), pixels_of(box_blur(read("in.png"), 9))));
}

}  // namespace
}  // namespace pixkern::test
