// Files, round trips and coefficients equal libjpeg-turbo's.
#include "files.hpp"
#include "jpeg_harness.hpp"

namespace pixkern::test {
namespace {

using enum jpeg::Subsampling;

PIXKERN_ON_EACH_DEVICE(Jpeg);

Texture any_texture(Random& random) {
  using enum Texture;
  return random.one_of({noise, noise, extremes, smooth, smooth, ripple, flat});
}

int any_quality(Random& random) { return random.one_of({1, 10, 35, 50, 75, 90, 97, 100}); }

TEST_P(Jpeg, EverySizeUpTo40x40) {
  Random random(1);
  for (int size = 0; size < 40 * 40 && !HasFailure(); ++size) {
    for (const jpeg::Subsampling subsampling : kSubsamplings) {
      const int channels = subsampling == grey ? 1 : 3;
      const Image picture =
          textured(any_texture(random), {size % 40 + 1, size / 40 + 1, channels}, random);
      check_jpeg(device(), picture, {any_quality(random), subsampling, random.between(0, 3) == 0});
    }
  }
}

TEST_P(Jpeg, EveryQuality) {
  Random random(2);
  const Image picture = textured(Texture::noise, {35, 27, 3}, random);
  for (int quality = 1; quality <= 100; ++quality) check_jpeg(device(), picture, {quality});
}

TEST_P(Jpeg, DrawnOptionsBatchesAndViews) {
  Random random(3);
  for (int i = 0; i < 200 && !HasFailure(); ++i) {
    const int unit = random.one_of({1, 1, 8});
    const Shape shape = {std::int64_t{unit} * random.between(1, random.one_of({50, 600}) / unit),
                         random.between(1, random.one_of({20, 90})), random.one_of({1, 3, 3, 3}),
                         random.one_of({1, 1, 3})};
    jpeg::EncodeOptions options = {
        any_quality(random), kSubsamplings[random.between(0, 3)], random.one_of({false, true}),
        random.one_of({0, 0, 1, 2, 7, 31, 47, 100, 65535}), random.one_of({1, shape.channels})};
    if (i % 4 == 0) {
      options.quality = {random_table(random, 255), random_table(random, 20)};
    } else if (shape.batch > 1 && i % 2 == 0) {
      options.quality = {any_quality(random), any_quality(random), any_quality(random)};
    }
    const auto amount = [&] { return unit * random.one_of({0, 0, 1, 2, 3, 13}); };
    const Image pictures = textured(any_texture(random), shape, random);
    const Placement placement = {amount(), amount(), amount()};
    for_each_instruction_set(device(), [&] { check_jpeg(device(), pictures, options, placement); });
  }
}

TEST_P(Jpeg, Photographs) {
  const auto photographs = corpus("photos");
  if (photographs.empty()) GTEST_SKIP() << kNoCorpus;
  for (const fs::path& path : photographs) {
    SCOPED_TRACE(path.string());
    const Image photo = read(path);
    for (const jpeg::Subsampling subsampling : kSubsamplings) {
      for (const int quality : {5, 50, 90, 100})
        check_jpeg(device(), photo, {quality, subsampling, quality % 10 != 0 || quality == 100});
    }
  }
}

TEST_P(Jpeg, LargePhotographs) {
  const auto photographs = corpus("photos-large");
  if (photographs.empty()) GTEST_SKIP() << kNoCorpus;
  for (int i = 0; const fs::path& path : photographs) {
    SCOPED_TRACE(path.string());
    check_jpeg(device(), read(path), {90, kSubsamplings[i % 4], i % 2 == 1, i % 3 * 100});
    ++i;
  }
}

// The file is larger than its pixels, and than any memory that a back end keeps ready.
TEST_P(Jpeg, NoiseAtQuality100) {
  Random random(4);
  check_jpeg(device(), textured(Texture::extremes, {900, 700, 3}, random), {100, yuv444});
  check_jpeg(device(), textured(Texture::extremes, {3600, 3000}, random), {100});
}

// Frequencies that fall off like Fibonacci's numbers make a tree deeper than 16.
TEST_P(Jpeg, OptimisedCodesAreCutTo16Bits) {
  std::vector<std::int16_t> values;
  for (int symbol = 0, count = 1, previous = 1; symbol < 21; ++symbol) {
    for (int i = 0; i < count; ++i) {
      values.resize(values.size() + 64);
      values[values.size() - 64 + jpeg::kZigzag[1 + symbol / 2]] =
          static_cast<std::int16_t>(1 + symbol % 2);
    }
    count += std::exchange(previous, count);
  }
  constexpr std::int64_t kRow = 64L * 200;
  values.resize(values.size() / kRow * kRow + kRow);
  jpeg::Block<int> steps = {};
  steps.fill(40);
  const jpeg::QuantTable table(steps, jpeg::Order::natural);
  const Image picture = jpeg::dequantize_idct(
      {values.data(), PixelType::int16, {kRow, std::ssize(values) / kRow}}, table);
  check_jpeg(device(), picture, {table, grey, true});
}

TEST_P(Jpeg, ManySmallPicturesWithAQualityEach) {
  Random random(5);
  std::vector<int> qualities(2500);
  for (int& quality : qualities) quality = random.between(1, 100);
  const Image pictures = textured(Texture::noise, {9, 5, 3, std::ssize(qualities)}, random);
  check_jpeg(device(), pictures, {qualities});
  check_jpeg(device(), pictures, {qualities, yuv444, true});
}

TEST_P(Jpeg, TheLongestSides) {
  Random random(6);
  check_jpeg(device(), textured(Texture::smooth, {jpeg::kMaxSide, 3, 3}, random), {});
  check_jpeg(device(), textured(Texture::smooth, {3, jpeg::kMaxSide, 3}, random), {});
  const Image longer = textured(Texture::flat, {jpeg::kMaxSide + 1, 1}, random).to(device());
  EXPECT_THAT([&] { jpeg::encode(longer); }, fails_with("cannot hold a side over 65500 pixels"));
  EXPECT_TRUE(same_image(jpeg::roundtrip(longer, 100), longer));
}

TEST_P(Jpeg, FillsACallersBufferAndNoMore) {
  Random random(7);
  const Image pictures = textured(Texture::noise, {70, 50, 3, 2}, random).to(device());
  const auto files = jpeg::encode_batch(pictures);
  Bytes expected = files[0];
  expected.insert(expected.end(), files[1].begin(), files[1].end());
  const std::size_t needed = expected.size();
  expected.resize(needed + 16, 0xA5);
  Bytes buffer(expected.size(), 0xA5);
  EXPECT_THAT([&] { jpeg::encode_into(pictures, {buffer.data(), needed - 1}); },
              fails_with(std::to_string(needed) + " are needed"));
  EXPECT_EQ(buffer[needed - 1], 0xA5);
  EXPECT_THAT(jpeg::encode_into(pictures, {buffer.data(), needed}),
              testing::ElementsAre(files[0].size(), files[1].size()));
  EXPECT_TRUE(same_bytes(buffer, expected));
}

TEST_P(Jpeg, WorksInPlaceAndOnHostPixels) {
  Random random(8);
  for (const int channels : {1, 3}) {
    const Image picture = textured(Texture::smooth, {301, 45, channels}, random);
    const Bytes file = reference::libjpeg_encode(picture, {40});
    const Image expected = reference::libjpeg_decode(file, channels);
    Image there = picture.to(device());
    jpeg::roundtrip(there, there, 40);
    EXPECT_TRUE(same_image(there, expected));
    EXPECT_TRUE(same_image(jpeg::roundtrip(picture, 40, {.device = device()}), expected));
    EXPECT_TRUE(same_bytes(jpeg::encode(picture, {.quality = 40, .device = device()}), file));
  }
}

TEST_P(Jpeg, WriteStoresTheEncodersFile) {
  const Scratch scratch;
  Random random(9);
  const Image picture = textured(Texture::smooth, {50, 30, 3}, random);
  write("a.jpg", picture.to(device()), {70, yuv422, true, 3});
  const std::string stored = contents("a.jpg");
  EXPECT_TRUE(same_bytes({stored.begin(), stored.end()},
                         reference::libjpeg_encode(picture, {70, yuv422, true, 3})));
}

TEST(JpegArguments, NameTheCause) {
  const auto encode = [](Format format, const jpeg::EncodeOptions& options = {}) {
    return [=] { jpeg::encode(Image(format.type, format.shape), options); };
  };
  const Format colour = {PixelType::uint8, {8, 8, 3}};
  Random random(10);
  EXPECT_THAT(encode({PixelType::float32, {8, 8}}), fails_with("JPEG has 8 bits"));
  EXPECT_THAT(encode({PixelType::uint8, {8, 8, 4}}), fails_with("holds no alpha"));
  EXPECT_THAT(encode({PixelType::uint8, {8, 8, 1, 2}}), fails_with("use encode_batch"));
  EXPECT_THAT(encode(colour, {0}), fails_with("encode: the quality is 0"));
  EXPECT_THAT(encode(colour, {{50, 60}}), fails_with("2 qualities for a batch of 1"));
  EXPECT_THAT(encode(colour, {random_table(random, 9999)}), fails_with("use 1 to 255"));
  EXPECT_THAT(encode(colour, {.restart_interval = 65536}), fails_with("restart interval is 65536"));
  EXPECT_THAT(encode(colour, {.planes = 3}), fails_with("not made of 3 planes"));
  EXPECT_THAT([&] { jpeg::plan_roundtrip(colour, 101); }, fails_with("roundtrip: the quality"));
  EXPECT_THAT([&] { jpeg::plan_component(colour, jpeg::Component::cb, {grey}); },
              fails_with("has no chroma"));
}

}  // namespace
}  // namespace pixkern::test
