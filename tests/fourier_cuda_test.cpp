// Transforms beside a program's own CUDA calls.
#include <cuda_runtime_api.h>

#include "cuda_harness.hpp"
#include "framed.hpp"

namespace pixkern::test {
namespace {

using FourierCuda = OnGpu;

/// Every kind of pass, for pixels on the GPU.
struct Chain {
  explicit Chain(const Shape& shape)
      : input(image_of(Random(1).pixels(shape, PixelType::float32), Device::cuda())),
        half(PixelType::complex64, {shape.width / 2 + 1, shape.height, shape.channels},
             Device::cuda()),
        back(input.to(Device::cuda())),
        output(input.to(Device::cuda())) {
    synchronize(Device::cuda());
  }

  void queue() {
    rfft2(input, half, {stream});
    irfft2(half, back, back.shape().width, {stream});
    fftshift(back, output, {stream});
  }

  Stream stream = cuda::create_stream(0, cudaStreamNonBlocking);
  Image input;
  Image half;
  Image back;
  Image output;
};

void plan_many_sizes(int count) {
  const Image image = image_of(flat({40, 25}, 1), Device::cuda());
  for (int size = 0; size < count; ++size)
    rfft2(image.view().crop(0, 0, size % 40 + 1, size / 40 + 1));
  synchronize(Device::cuda());
}

TEST_F(FourierCuda, AGraphOutlivesTheEvictionOfItsPlans) {
  for (const Shape& shape : {Shape{256, 200}, {131, 149, 3}}) {
    Chain chain(shape);
    cudaStream_t stream = cuda::native(chain.stream);
    chain.queue();
    const Bytes expected = bytes_of(chain.output, chain.stream);
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    chain.queue();
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&replay, graph, 0), cudaSuccess);
    plan_many_sizes(200);
    for (int i = 0; i < 2; ++i) {
      copy(chain.input, chain.output, chain.stream);
      ASSERT_EQ(cudaGraphLaunch(replay, stream), cudaSuccess);
      EXPECT_TRUE(bytes_of(chain.output, chain.stream) == expected);
    }
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
  }
}

TEST_F(FourierCuda, CapturingAColdCallIsAnError) {
  Chain chain({64, 64});
  release_caches();
  cudaGraph_t graph = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(cuda::native(chain.stream), cudaStreamCaptureModeGlobal),
            cudaSuccess);
  EXPECT_THAT([&] { chain.queue(); }, fails_with("make the same call once before"));
  ASSERT_EQ(cudaStreamEndCapture(cuda::native(chain.stream), &graph), cudaSuccess);
  cudaGraphDestroy(graph);
}

TEST_F(FourierCuda, WarmCallsDoNotWaitForTheStream) {
  Chain chain({262, 200, 3});
  chain.queue();
  expect_no_wait(chain.stream, [&] { chain.queue(); });
}

// It reads the whole GPU's free memory, so CTest runs it alone.
TEST_F(FourierCuda, AThousandPlansStayUnderTheCapInRealMemory) {
  release_caches();
  plan_many_sizes(1);
  const std::int64_t before = free_bytes();
  plan_many_sizes(1000);
  EXPECT_LE(before - free_bytes(), 256 << 20);
}

// Longer than one call of cuFFT takes.
TEST_F(FourierCuda, ALongBatchIsSplit) {
  const Image one = image_of(Random(2).pixels({512, 512}), Device::cuda());
  Image batch(PixelType::uint8, {512, 512, 1, 131}, Device::cuda());
  for (int i = 0; i < 131; ++i) copy(one, batch.view().images(i, 1));
  const Image back = irfft2(rfft2(batch), 512);
  Pixels expected = pixels_of(one);
  expected.type = PixelType::float32;
  expected.tolerance = 1e-3;
  for (const int i : {0, 127, 128, 130})
    EXPECT_TRUE(same_pixels(pixels_of(back.view().images(i, 1)), expected));
  EXPECT_THAT(phase_correlate(one, batch),
              testing::Each(testing::Field(&Shift::response, testing::Gt(0.999))));
}

}  // namespace
}  // namespace pixkern::test
