// Filters beside a program's own CUDA calls.
#include <cuda_runtime_api.h>

#include "core/backend.hpp"
#include "cuda/kernels.hpp"
#include "cuda_harness.hpp"

namespace pixkern::test {
namespace {

class Cuda : public OnGpu {
 protected:
  ~Cuda() override {
    if (native_ != nullptr) cudaStreamDestroy(native_);
  }

  Stream non_blocking_stream() {
    EXPECT_EQ(cudaStreamCreateWithFlags(&native_, cudaStreamNonBlocking), cudaSuccess);
    return Stream::borrow(native_);
  }

 private:
  cudaStream_t native_ = nullptr;
};

TEST_F(Cuda, WrapsAPitchedBufferAndAStream) {
  const Filter filter = {Random(1).table(9, 9, -9, 99), {.scale = Scale::sum()}};
  const Pixels pixels = Random(2).pixels({333, 77, 3});
  void* memory = nullptr;
  std::size_t pitch = 0;
  ASSERT_EQ(cudaMallocPitch(&memory, &pitch, pixels.shape.row_samples(), pixels.shape.height),
            cudaSuccess);
  const View view(memory, PixelType::uint8, pixels.shape, Device::cuda(),
                  static_cast<std::int64_t>(pitch));
  const Stream stream = non_blocking_stream();
  copy(image_of(pixels), view, stream);
  const Image result =
      correlate(view, Kernel(filter.taps, filter.kernel), {.stream = stream}).to(Device::cpu());
  EXPECT_TRUE(same_pixels(pixels_of(result), apply(filter, pixels)));
  cudaFree(memory);
}

// Large kernels use scratch memory, for taps or between passes, and are gone before the replay.
TEST_F(Cuda, CallsCanBeCapturedInAGraph) {
  Random random(3);
  const Stream stream = non_blocking_stream();
  const auto separable = [&](int width, int height) {
    return outer_product(random.reals(width, 0, 1), random.reals(height, 0, 1));
  };
  const Table tables[] = {random.table(3, 3, -9, 99), random.table(91, 91, -9, 99),
                          separable(31, 31), separable(3, 999), filled(999, 70, 1)};
  for (int index = 0; index < 2 * std::ssize(tables); ++index) {
    const Filter filter = {tables[index / 2], kNormalised};
    const Pixels pixels =
        random.pixels({70, 40}, index % 2 == 0 ? PixelType::uint8 : PixelType::float32);
    const Pixels expected = apply(filter, pixels);
    const Image input = image_of(pixels, Device::cuda());
    for (const Method method : {Method::direct, Method::fft}) {
      Image output = image_of(flat(pixels.shape, 0, pixels.type), Device::cuda());
      replay_capture(stream, [&] {
        correlate(input, output, Kernel(filter.taps, filter.kernel),
                  {.method = method, .stream = stream});
      });
      EXPECT_TRUE(same_pixels(pixels_of(output), expected));
    }
  }
}

TEST_F(Cuda, AGraphKeepsItsSpectrumWhenOthersFillTheCache) {
  Random random(5);
  const Stream stream = non_blocking_stream();
  const FilterOptions options = {.method = Method::fft, .stream = stream};
  const Filter filter = {random.table(21, 21, -9, 99), kNormalised};
  const Kernel kernel(filter.taps, filter.kernel);
  const Pixels pixels = random.pixels({70, 40}, PixelType::float32);
  const Image input = image_of(pixels, Device::cuda());
  Image output = correlate(input, kernel, options);
  const auto evict = [&] {
    for (int other = 0; other < 2 * Cache::kMaxEntries; ++other)
      correlate(input, output, random.table(21, 21, -9, 99), options);
  };
  replay_capture(stream, [&] { correlate(input, output, kernel, options); }, evict);
  EXPECT_TRUE(same_pixels(pixels_of(output), apply(filter, pixels)));
}

TEST_F(Cuda, TensorCoresAreChosenWhereTheCodeHasThem) {
  int architecture = 0;
  ASSERT_EQ(cuda::query_architecture(architecture), cudaSuccess);
  Image image(PixelType::uint8, {1920, 1080, 3}, Device::cuda());
  const Kernel kernel = Random(4).table(9, 9, -32768, 32767);
  const FilterOptions options;
  const Correlation job =
      plan_correlation(stencil_of(kernel, Direction::correlate), image, image, options);
  EXPECT_EQ(backend_for(Device::cuda()).algorithms(job).front(),
            architecture >= 80 ? Algorithm::packed_dense : Algorithm::dense);
}

}  // namespace
}  // namespace pixkern::test
