// Copies what the windows cover, zeros included, to aligned planes. A thread makes a word in each
// of a few rows. Memory limits the speed.
#include "cuda/match/byte_planes.cuh"

#include "cuda/match/pictures.cuh"
#include "cuda/ptx.cuh"

namespace pixkern::cuda::match {
namespace {

constexpr int kThreads = 128;

struct Separation {
  static constexpr int kRows = 4;

  Pictures pictures;
  Destination planes;
  /// Of words.
  Tiling tiling;
  bool has_squares;
};

__global__ void __launch_bounds__(kThreads) separate(const __grid_constant__ Separation job) {
  const Place corner = job.tiling.place(static_cast<int>(blockIdx.x));
  const int x = 4 * (corner.x + static_cast<int>(threadIdx.x));
  follow_previous_kernel();
  if (x >= job.planes.samples) return;
#pragma unroll 1
  for (int channel = 0; channel < job.pictures.channels; ++channel) {
    unsigned bytes[Separation::kRows][4];
#pragma unroll
    for (int i = 0; i < 4 * Separation::kRows; ++i) {
      bytes[i / 4][i % 4] =
          job.pictures.row<std::uint8_t>(corner.image, corner.y + i / 4, channel)[x + i % 4];
    }
    const int first =
        (corner.image * job.pictures.channels + channel) * (job.has_squares ? kMaskedPlanes : 1);
#pragma unroll
    for (int y = 0; y < Separation::kRows; ++y) {
      if (corner.y + y >= job.planes.height) break;
      const auto put = [&](int plane, unsigned word) {
        *reinterpret_cast<unsigned*>(job.planes.row(first + plane, corner.y + y) + x) = word;
      };
      const auto [a, b, c, d] = bytes[y];
      put(job.has_squares ? kMaskedPlanes - 1 : 0, gather_bytes(a, b, c, d, 0));
      if (!job.has_squares) continue;
      put(0, gather_bytes(a * a, b * b, c * c, d * d, 1));
      put(1, gather_bytes(a * a, b * b, c * c, d * d, 0));
    }
  }
}

}  // namespace

Source<std::uint8_t> aligned_planes(const Work& work, std::shared_ptr<void>& scratch) {
  const Matching& job = work.job;
  const auto source_of = [](const ConstView& view, int left, int top) -> Source<std::uint8_t> {
    const auto rows = Rows<const std::uint8_t>::of(view);
    return {rows, {rows.samples, Border::constant}, {rows.height, Border::constant}, 1, 0, left,
            top};
  };
  const Source<std::uint8_t> plain = source_of(job.input, job.left, job.top);
  if (job.input.shape.channels == 1 && !job.mask && plain.has_strides_of(kChunkBytes) &&
      (low_bits(plain.data) + job.left) % 4 == 0)
    return plain;
  const Shape& scores = job.output.shape;
  const Shape shape = {round_up<std::int64_t>(scores.width + job.width() - 1, 2 * kChunkBytes),
                       scores.height + job.height() - 1, 1,
                       scores.batch * job.channels() * (job.mask ? kMaskedPlanes : 1)};
  scratch = work.gpu.allocate(shape.samples(), work.stream);
  const View planes(scratch.get(), PixelType::uint8, shape, job.input.device);
  const Tiling tiling({shape.width / 4, shape.height, 1, scores.batch}, kThreads,
                      Separation::kRows);
  launch(separate, {tiling.count, kThreads, 0}, work.gpu, work.stream,
         Separation{Pictures::of(job), Destination::of(planes), tiling, job.mask.has_value()});
  return source_of(planes, 0, 0);
}

}  // namespace pixkern::cuda::match
