// A kernel's spectrum, by the plain definition in doubles: along its rows, and then down them. It
// is made once and cached, so accuracy counts for more than speed.
#include "cuda/fft/butterflies.cuh"
#include "cuda/fft/steps.hpp"
#include "cuda/launch.cuh"
#include "cuda/upload.hpp"

namespace pixkern::cuda::fft {
namespace {

using Point = Complex<double>;

constexpr int kThreads = 256;

/// Sums the terms, times exp(2 pi i frequency * index / length).
class ConjugateSums {
 public:
  /// For the whole block. The length is a power of two.
  __device__ explicit ConjugateSums(int length) : mask_(length - 1) {
    for (auto k = static_cast<int>(threadIdx.x); k < length; k += kThreads)
      sincospi(2.0 * k / length, &roots_[k].im, &roots_[k].re);
    __syncthreads();
  }

  template <class Term>
  __device__ Point operator()(int frequency, int count, Term term) const {
    Point sum = {};
    for (int index = 0; index < count; ++index)
      sum = sum + term(index) * roots_[frequency * index & mask_];
    return sum;
  }

 private:
  Point* roots_ = shared_memory<Point>();
  int mask_;
};

struct LinesOfTaps {
  const double* taps;
  int stride;
  int lines;
  int taps_per_line;
  int length;
  Point* spectra;
};

__global__ void transform_lines(const LinesOfTaps lines) {
  const ConjugateSums sums(lines.length);
  const auto index = static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
  const int line = index / lines.length;
  follow_previous_kernel();
  if (line >= lines.lines) return;
  lines.spectra[index] = sums(index % lines.length, lines.taps_per_line,
                              [&](int x) { return Point{lines.taps[line * lines.stride + x], 0}; });
}

struct Combination {
  const Point* rows;
  int row_count;
  /// A separable kernel has one row, and this spectrum of its column.
  const Point* column;
  int width;
  int height;
  bool takes_doubles;
  void* spectrum;
};

__global__ void combine_rows(const Combination all) {
  const auto index = static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
  const int x = index % all.width;
  const int y = index / all.width;
  follow_previous_kernel();
  const Point sum = all.column != nullptr
                        ? all.rows[x] * all.column[y]
                        : ConjugateSums(all.height)(y, all.row_count, [&](int row) {
                            return all.rows[row * all.width + x];
                          });
  const Point value = sum * (1.0 / (all.width * all.height));
  if (all.takes_doubles) {
    static_cast<Point*>(all.spectrum)[index] = value;
  } else {
    static_cast<Complex<float>*>(all.spectrum)[index] = {static_cast<float>(value.re),
                                                         static_cast<float>(value.im)};
  }
}

}  // namespace

void make_spectrum(const Work& work) {
  const auto& [gpu, job, tiling, spectrum, surveys, damage] = work;
  const auto run = [&](auto kernel, int count, int length, const auto& arguments) {
    launch(kernel, {divide_up(count, kThreads), kThreads, length * int{sizeof(Point)}}, work.gpu,
           work.job.stream, arguments);
  };
  const auto transform = [&](const LinesOfTaps& lines) {
    run(transform_lines, lines.lines * lines.length, lines.length, lines);
  };
  const Values multipliers = job.multipliers();
  const auto uploaded =
      upload(multipliers.data(), multipliers.size() * sizeof(double), gpu, job.stream);
  const auto* taps = static_cast<const double*>(uploaded.get());
  const int width = tiling.x.length;
  const int height = tiling.y.length;
  const auto scratch = gpu.allocate(
      (width * tiling.y.piece_taps + height) * std::int64_t{sizeof(Point)}, job.stream);
  auto* column = static_cast<Point*>(scratch.get());
  Point* rows = column + height;

  for (int piece = 0; piece < tiling.pieces(); ++piece) {
    const auto [x, y] = tiling.origin_of(piece);
    const int across = std::min(tiling.x.piece_taps, job.taps.width - x);
    const int down = std::min(tiling.y.piece_taps, job.taps.height - y);
    if (job.taps.separable()) {
      transform({taps + x, 0, 1, across, width, rows});
      transform({taps + job.taps.width + y, 0, 1, down, height, column});
    } else {
      transform({taps + (y * job.taps.width + x), job.taps.width, down, across, width, rows});
    }
    run(combine_rows, tiling.points(), height,
        Combination{rows, down, job.taps.separable() ? column : nullptr, width, height,
                    work.takes_doubles(),
                    static_cast<std::byte*>(spectrum) + piece * work.piece_bytes()});
  }
}

}  // namespace pixkern::cuda::fft
