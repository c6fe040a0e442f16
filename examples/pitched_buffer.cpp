// Blurs a picture in CUDA memory that the program owns, on the program's own stream.
#include <cuda_runtime_api.h>

#include <exception>
#include <iostream>
#include <stdexcept>

#include <pixkern/pixkern.hpp>

namespace pk = pixkern;

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// A view of a new pitched buffer. The view owns nothing.
pk::View allocate_pitched(pk::ConstView like) {
  void* memory = nullptr;
  std::size_t pitch = 0;
  check(cudaMallocPitch(&memory, &pitch, like.row_bytes(), like.shape.height));
  return {memory, like.type, like.shape, pk::Device::cuda(), static_cast<std::int64_t>(pitch)};
}

void copy_rows(pk::ConstView from, pk::View to, cudaStream_t stream) {
  check(cudaMemcpy2DAsync(to.data, to.row_stride, from.data, from.row_stride, from.row_bytes(),
                          from.shape.height, cudaMemcpyDefault, stream));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: pitched_buffer INPUT OUTPUT\n";
    return 2;
  }
  pk::Image picture = pk::read(argv[1]);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  const pk::View input = allocate_pitched(picture);
  const pk::View output = allocate_pitched(picture);

  // The blur is queued between the two copies, and nothing waits until the end.
  copy_rows(picture, input, stream);
  pk::box_blur(input, output, 9, {.stream = pk::Stream::borrow(stream)});
  copy_rows(output, picture, stream);
  check(cudaStreamSynchronize(stream));
  pk::write(argv[2], picture);

  check(cudaFree(input.data));
  check(cudaFree(output.data));
  check(cudaStreamDestroy(stream));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
