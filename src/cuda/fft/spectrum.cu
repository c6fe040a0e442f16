// The spectra of kernels, in doubles: along their rows, and then down them.
//
// A block takes a few lines through shared memory, by radix 2, at any length. That is slower than
// the tiles' transforms, but a spectrum is small beside an image. The taps are real, so half of its
// columns give the rest.
#include "core/complex.hpp"
#include "cuda/fft/steps.hpp"
#include "cuda/launch.cuh"
#include "cuda/upload.hpp"

namespace pixkern::cuda::fft {
namespace {

using Point = Complex<double>;

constexpr int kThreads = 512;
constexpr int kMostLines = 4;

/// A sheet is one piece of one plane. Between the passes it has a row for each of its taps'.
struct Sheets {
  PIXKERN_PORTABLE int columns() const { return tiling.x.length / 2 + 1; }
  PIXKERN_PORTABLE int pitch() const { return round_up(columns(), kMostLines); }

  FftTiling tiling;
  std::int64_t count;
  Point* rows;
  int block_lines;
};

struct AlongRows : Sheets {
  PIXKERN_PORTABLE int length() const { return tiling.x.length; }
  PIXKERN_PORTABLE std::int64_t lines() const { return count * tiling.y.piece_taps; }

  template <class Transform>
  __device__ void run(std::int64_t line, Transform transform) const {
    const auto sheet = static_cast<int>(line / tiling.y.piece_taps);
    const auto [left, top] = tiling.origin_of(sheet % tiling.pieces());
    const int y = top + static_cast<int>(line % tiling.y.piece_taps);
    const bool has_row = line < lines() && y < taps.height;
    const int width = has_row ? min(taps.width - left, tiling.x.piece_taps) : 0;
    const bool is_dense = taps.column == nullptr;
    const std::int64_t row = is_dense ? std::int64_t{sheet / tiling.pieces()} * taps.height + y : 0;
    const double* first = taps.rows + row * taps.width + left;
    const double factor = (is_dense || !has_row ? 1 : taps.column[y]) / tiling.points();
    transform([&](int x) { return Point{x < width ? factor * first[x] : 0, 0}; },
              [&](int x, Point value) {
                if (line < lines() && x < columns()) rows[line * pitch() + x] = value;
              });
  }

  ResidentTaps taps;
};

struct DownColumns : Sheets {
  PIXKERN_PORTABLE int length() const { return tiling.y.length; }
  PIXKERN_PORTABLE std::int64_t lines() const { return count * pitch(); }

  template <class Transform>
  __device__ void run(std::int64_t line, Transform transform) const {
    const std::int64_t sheet = line / pitch();
    const auto x = static_cast<int>(line % pitch());
    const int height = x < columns() ? tiling.y.piece_taps : 0;
    const Point* first = rows + sheet * tiling.y.piece_taps * pitch() + x;
    const int width = tiling.x.length;
    const auto put = [&](int index, Point value) {
      if (takes_doubles) {
        static_cast<Point*>(spectra)[sheet * tiling.points() + index] = value;
      } else {
        static_cast<Complex<float>*>(spectra)[sheet * tiling.points() + index] = {
            static_cast<float>(value.re), static_cast<float>(value.im)};
      }
    };
    transform([&](int y) { return y < height ? first[y * pitch()] : Point{}; },
              [&](int y, Point value) {
                if (x < columns()) put(y * width + x, value);
                if (x > 0 && 2 * x < width)
                  put((-y & (length() - 1)) * width + width - x, value.conjugate());
              });
  }

  bool takes_doubles;
  void* spectra;
};

/// Sums each line's values times exp(2 pi i frequency * index / length).
template <class Pass>
__global__ void __launch_bounds__(kThreads) transform_lines(const __grid_constant__ Pass pass) {
  const int lines = pass.block_lines;
  const int team = kThreads / lines;
  const int length = pass.length();
  const auto rank = static_cast<int>(threadIdx.x / lines);
  Point* const roots = shared_memory<Point>() + lines * length;
  Point* const own = shared_memory<Point>() + threadIdx.x % lines;
  for (auto k = static_cast<int>(threadIdx.x); k < length / 2; k += kThreads)
    sincospi(2.0 * k / length, &roots[k].im, &roots[k].re);
  follow_previous_kernel();
  pass.run(std::int64_t{blockIdx.x} * lines + threadIdx.x % lines, [&](auto load, auto store) {
#pragma unroll 4
    for (int i = rank; i < length; i += team) own[i * lines] = load(i);
    for (int half = length / 2, turns = 1; half > 0; half /= 2, turns *= 2) {
      __syncthreads();
      for (int pair = rank; pair < length / 2; pair += team) {
        const int offset = pair & (half - 1);
        Point* a = own + (2 * pair - offset) * lines;
        Point* b = a + half * lines;
        const Point difference = {a->re - b->re, a->im - b->im};
        *a = *a + *b;
        *b = difference * roots[offset * turns];
      }
    }
    __syncthreads();
    for (int i = rank; i < length; i += team)
      store(i, own[(__brev(i) >> (__clz(length) + 1)) * lines]);
  });
}

template <class Pass>
void run(const Gpu& gpu, const Stream& stream, Pass pass) {
  const auto bytes = [&] {
    return (pass.block_lines * pass.length() + pass.length() / 2) * int{sizeof(Point)};
  };
  while (bytes() > gpu.shared_bytes_per_block) pass.block_lines /= 2;
  launch(transform_lines<Pass>,
         {grid_size(divide_up<std::int64_t>(pass.lines(), pass.block_lines)), kThreads, bytes()},
         gpu, stream, pass);
}

}  // namespace

void make_spectra(const Gpu& gpu, const Stream& stream, const ResidentTaps& taps,
                  const FftTiling& tiling, bool takes_doubles, void* spectra) {
  Sheets sheets = {tiling, std::int64_t{taps.planes} * tiling.pieces(), nullptr, kMostLines};
  const auto scratch = gpu.allocate(
      sheets.count * tiling.y.piece_taps * sheets.pitch() * std::int64_t{sizeof(Point)}, stream);
  sheets.rows = static_cast<Point*>(scratch.get());
  run(gpu, stream, AlongRows{sheets, taps});
  run(gpu, stream, DownColumns{sheets, takes_doubles, spectra});
}

void make_spectrum(const Work& work) {
  const Correlation& job = work.job;
  const Values multipliers = job.multipliers();
  const auto uploaded =
      upload(multipliers.data(), multipliers.size() * sizeof(double), work.gpu, job.stream);
  const auto* taps = static_cast<const double*>(uploaded.get());
  const double* column = job.taps.separable() ? taps + job.taps.width : nullptr;
  make_spectra(work.gpu, job.stream, {taps, column, job.taps.width, job.taps.height, 1},
               work.tiling, work.takes_doubles(), work.spectrum);
}

}  // namespace pixkern::cuda::fft
