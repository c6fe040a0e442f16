// What filters and template matching share of a tile's correlation by FFT.
//
// A tile's rows are transformed on their way in from the image, and back on their way out. Between
// those, a block of columns is turned into rows by its transform, multiplied, and turned back,
// while it is in the first-level cache. FFTW's estimated plans for two dimensions are far slower.
#pragma once

#include <algorithm>
#include <complex>
#include <span>

#include "core/fft_tiles.hpp"
#include "cpu/complex_plane.hpp"
#include "cpu/fft_kernels.hpp"
#include "cpu/fftw.hpp"
#include "cpu/parallel.hpp"

namespace pixkern::cpu {

/// The columns that are transformed at once. Their values fill cache lines.
inline constexpr int kBlockLines = 8;

inline constexpr int kRowsAhead = 2;

/// Issued between transforms, so that memory and the arithmetic work at once.
inline void prefetch(const Upcoming& row, int samples) {
  constexpr int kLineBytes = 64;
  constexpr int kToSecondLevel = 2;
  for (int byte = 0; byte < samples * row.sample_bytes; byte += kLineBytes)
    __builtin_prefetch(row.samples + byte, 0, kToSecondLevel);
}

/// Of both parts of a tile.
inline int columns_of(const FftAxis& x, const FftTile& tile) {
  return std::min(2 * x.step, x.outputs - tile.x);
}

/// Whether a plane for each thread would be too large.
inline bool is_too_large_to_own(const FftTiling& tiling) { return tiling.points() > 1 << 20; }

/// Calls `take(thread, line)` with the first line of each block.
void share_blocks(int lines, int threads, auto take) {
  const int blocks = divide_up(lines, kBlockLines);
  parallel_for(threads, threads, [&](std::int64_t thread) {
    for (auto block = thread * blocks / threads; block < (thread + 1) * blocks / threads; ++block)
      take(static_cast<int>(thread), static_cast<int>(block) * kBlockLines);
  });
}

/// Those along the rows take one, and the others a block of columns.
template <class Real>
struct Transforms {
  explicit Transforms(const FftTiling& tiling) : width(tiling.x.length), height(tiling.y.length) {
    const Lines::Strides rows = {1, ComplexPlane<Real>::pitch_for(width)};
    const Lines::Strides columns = {rows.line, 1};
    const Lines::Strides turned = {1, ComplexPlane<Real>::pitch_for(height)};
    using enum FftDirection;
    rows_forward = ComplexFft<Real>::cached({width, 1, rows, rows, forward});
    rows_inverse = ComplexFft<Real>::cached({width, 1, rows, rows, inverse});
    columns_forward = ComplexFft<Real>::cached({height, kBlockLines, columns, turned, forward});
    columns_inverse = ComplexFft<Real>::cached({height, kBlockLines, turned, columns, inverse});
  }

  int width;
  int height;
  std::shared_ptr<const ComplexFft<Real>> rows_forward;
  std::shared_ptr<const ComplexFft<Real>> rows_inverse;
  std::shared_ptr<const ComplexFft<Real>> columns_forward;
  std::shared_ptr<const ComplexFft<Real>> columns_inverse;
};

/// Conjugated, divided by the tile's points, and with a line for each column.
template <class Real>
struct Spectrum : ComplexPlane<Real> {
  /// Of the taps `tap(x, y) / divisor`.
  Spectrum(const Transforms<Real>& transforms, int taps_across, int taps_down, auto tap,
           double divisor, int threads)
      : ComplexPlane<Real>(transforms.width, transforms.height), columns(transforms.width) {
    const ComplexPlane<Real> tile(transforms.height, columns);
    const ComplexPlane<Real> rows(threads, columns);
    divisor = divisor * columns * transforms.height;
    share_blocks(taps_down, threads, [&](int thread, int top) {
      for (int y = top; y < std::min(top + kBlockLines, taps_down); ++y) {
        for (int x = 0; x < taps_across; ++x)
          rows[thread][x] = static_cast<Real>(tap(x, y) / divisor);
        transforms.rows_forward->run(rows[thread], tile[y]);
      }
    });
    share_blocks(columns, threads, [&](int /*thread*/, int x) {
      transforms.columns_forward->run(tile[0] + x, (*this)[x]);
      std::transform((*this)[x], (*this)[x + kBlockLines], (*this)[x],
                     [](std::complex<Real> value) { return std::conj(value); });
    });
  }

  std::int64_t bytes() const { return sizeof(std::complex<Real>) * columns * this->pitch(); }

  int columns;
};

/// The step between the rows' transforms, for one thread.
template <class Real>
class ColumnStep {
 public:
  ColumnStep(const Transforms<Real>& transforms, int most_planes)
      : transforms_(transforms),
        turned_(std::min(most_planes, 2) * kBlockLines, transforms.height) {}

  /// Correlates a block of each plane with its spectrum, and leaves their sum in the first.
  void run(std::span<const ComplexPlane<Real>> planes, std::span<const Spectrum<Real>> spectra,
           int x) const {
    const std::int64_t values = kBlockLines * turned_.pitch();
    transforms_.columns_forward->run(planes[0][0] + x, turned_[0]);
    kernels_.multiply(turned_.parts(0), spectra[0].parts(x), values);
    for (std::size_t i = 1; i < planes.size(); ++i) {
      transforms_.columns_forward->run(planes[i][0] + x, turned_[kBlockLines]);
      kernels_.add_products(turned_.parts(kBlockLines), spectra[i].parts(x), values,
                            turned_.parts(0));
    }
    transforms_.columns_inverse->run(turned_[0], planes[0][0] + x);
  }

 private:
  const Transforms<Real>& transforms_;
  const FftKernels<Real> kernels_ = FftKernels<Real>::chosen();
  ComplexPlane<Real> turned_;
};

}  // namespace pixkern::cpu
