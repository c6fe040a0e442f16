// JPEG beside CUDA's own calls.
#include <memory>
#include <thread>

#include "cuda_harness.hpp"
#include "jpeg_harness.hpp"

namespace pixkern::test {
namespace {

using JpegOnGpu = OnGpu;

TEST_F(JpegOnGpu, WritesToPinnedMemoryOfAnyAlignment) {
  Random random(1);
  const Image pictures = textured(Texture::noise, {200, 150, 3, 3}, random);
  const Image there = pictures.to(Device::cuda());
  constexpr std::size_t kBytes = 1 << 20;
  void* memory = nullptr;
  ASSERT_EQ(cudaMallocHost(&memory, kBytes), cudaSuccess);
  const std::shared_ptr<void> guard(memory, cudaFreeHost);
  auto* pinned = static_cast<std::uint8_t*>(memory);
  for (const int offset : {0, 1, 7, 130}) {
    const jpeg::EncodeOptions options = {.quality = {100, 20, 90}, .optimize = offset == 7};
    Bytes expected(offset, 0xA5);
    for (const Bytes& file : jpeg::encode_batch(pictures, options))
      expected.insert(expected.end(), file.begin(), file.end());
    const std::size_t needed = expected.size() - offset;
    expected.resize(kBytes, 0xA5);
    std::fill_n(pinned, kBytes, 0xA5);
    EXPECT_THAT([&] { jpeg::encode_into(there, {pinned + offset, needed - 1}, options); },
                fails_with(std::to_string(needed) + " are needed"));
    EXPECT_EQ(pinned[offset + needed - 1], 0xA5);
    EXPECT_EQ(jpeg::encode_into(there, {pinned + offset, needed}, options).size(), 3);
    EXPECT_TRUE(same_bytes({pinned, pinned + kBytes}, expected));
  }
  Image on_gpu(PixelType::uint8, {kBytes, 1}, Device::cuda());
  EXPECT_THAT([&] { jpeg::encode_into(there, {on_gpu.view().data, kBytes}); },
              fails_with("the buffer is on a GPU"));
}

TEST_F(JpegOnGpu, ImagesComeWithoutWaitingAndFromGraphs) {
  Random random(2);
  const Stream stream(Device::cuda());
  const Image pictures = textured(Texture::smooth, {100, 60, 3, 2}, random);
  const Image there = pictures.to(Device::cuda());
  const Image grey = textured(Texture::noise, {100, 60}, random).to(Device::cuda());
  Image output(PixelType::uint8, pictures.shape(), Device::cuda());
  Image restored(PixelType::uint8, grey.shape(), Device::cuda());
  const jpeg::QuantTable table = jpeg::quant_table(60);
  const auto call = [&] {
    jpeg::roundtrip(there, output, {30, 80}, {.stream = stream});
    jpeg::dequantize_idct(jpeg::dct_quantize(grey, table, {stream}), restored, table,
                          {.stream = stream});
  };
  call();
  expect_no_wait(stream, call);
  replay_capture(stream, call, [&] {
    copy(there, output);
    copy(grey, restored);
  });
  EXPECT_TRUE(same_image(output, jpeg::roundtrip(pictures, {30, 80})));
  EXPECT_TRUE(same_image(restored, jpeg::roundtrip(grey.to(Device::cpu()), 60)));
}

TEST_F(JpegOnGpu, LargeHostViewsTravelInPortions) {
  Random random(4);
  for (const Shape& shape : {Shape{1501, 1003, 3, 2}, Shape{31, 17, 3, 3000}}) {
    const Framed input(textured(Texture::smooth, shape, random), {1, 5, 3}, Device::cpu());
    const Framed output(input.view().format(), {2, 7, 1}, Device::cpu());
    jpeg::roundtrip(input.view(), output.view(), 70, {.device = Device::cuda()});
    EXPECT_TRUE(same_image(output.view(), jpeg::roundtrip(input.view(), 70)));
    EXPECT_TRUE(output.sentinels_are_intact());
    EXPECT_TRUE(jpeg::encode_batch(input.view(), {.device = Device::cuda()}) ==
                jpeg::encode_batch(input.view()));
  }
}

// Each grid is larger than the GPU, and waits for its own earlier blocks.
TEST_F(JpegOnGpu, ThreadsEncodeAtOnce) {
  Random random(3);
  const Image picture = textured(Texture::smooth, {3000, 2000, 3}, random);
  const Image there = picture.to(Device::cuda());
  synchronize(Device::cuda());
  std::vector<std::jthread> threads;
  for (const int quality : {20, 60, 90, 100}) {
    threads.emplace_back([&, quality] {
      const jpeg::EncodeOptions options = {.quality = quality,
                                           .optimize = quality == 60,
                                           .restart_interval = quality == 90 ? 5000 : 0,
                                           .stream = Stream(Device::cuda())};
      const Bytes expected = reference::libjpeg_encode(picture, options);
      for (int i = 0; i < 200; ++i) ASSERT_TRUE(jpeg::encode(there, options) == expected);
    });
  }
}

}  // namespace
}  // namespace pixkern::test
