// What filters and template matching share of a tile's correlation by FFT.
//
// A tile's rows are transformed on their way in from the image, and back on their way out. Between
// those, a block of columns is turned into lines, which are transformed and multiplied while they
// are in the first-level cache, and turned back. FFTW's estimated plans are slower with strides,
// and far slower for two dimensions.
#pragma once

#include <algorithm>
#include <complex>
#include <cstring>
#include <span>
#include <vector>

#include "core/fft_tiles.hpp"
#include "cpu/complex_plane.hpp"
#include "cpu/fft_kernels.hpp"
#include "cpu/fftw.hpp"
#include "cpu/parallel.hpp"

namespace pixkern::cpu {

/// The columns that are turned at once. Their values fill cache lines.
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

/// Copies a block of columns, from `x` on, to the first lines of another plane.
template <class Real>
void turn(const ComplexPlane<Real>& plane, int x, int height, const ComplexPlane<Real>& lines) {
  constexpr int kRun = 4;
  const std::ptrdiff_t pitch = plane.pitch();
  for (int y = 0; y < height; y += kRun) {
    for (int line = 0; line < kBlockLines; ++line) {
      const std::complex<Real>* from = plane[y] + x + line;
      std::complex<Real>* to = lines[line] + y;
      for (int i = 0; i < kRun; ++i) std::memcpy(to + i, from + i * pitch, sizeof *to);
    }
  }
}

template <class Real>
void turn_back(const ComplexPlane<Real>& lines, int height, const ComplexPlane<Real>& plane,
               int x) {
  const std::ptrdiff_t pitch = lines.pitch();
  const std::complex<Real>* from = lines[0];
  for (int y = 0; y < height; ++y, ++from) {
    std::complex<Real>* to = plane[y] + x;
    for (int i = 0; i < kBlockLines; ++i) std::memcpy(to + i, from + i * pitch, sizeof *to);
  }
}

/// Each takes one line, but for those that take a block of short columns where it lies.
template <class Real>
struct Transforms {
  explicit Transforms(const FftTiling& tiling) : width(tiling.x.length), height(tiling.y.length) {
    const auto plan = [](int length, FftDirection direction) {
      const Lines::Strides strides = {1, ComplexPlane<Real>::pitch_for(length)};
      return ComplexFft<Real>::cached({length, 1, strides, strides, direction});
    };
    using enum FftDirection;
    rows_forward = plan(width, forward);
    rows_inverse = plan(width, inverse);
    columns_forward = plan(height, forward);
    columns_inverse = plan(height, inverse);
    // Up to here, vectors that run across the columns beat turning them first.
    constexpr int kShortColumn = 256;
    if (height > kShortColumn) return;
    const Lines::Strides columns = {ComplexPlane<Real>::pitch_for(width), 1};
    const Lines::Strides turned = {1, ComplexPlane<Real>::pitch_for(height)};
    block_forward = ComplexFft<Real>::cached({height, kBlockLines, columns, turned, forward});
    block_inverse = ComplexFft<Real>::cached({height, kBlockLines, turned, columns, inverse});
  }

  int width;
  int height;
  std::shared_ptr<const ComplexFft<Real>> rows_forward;
  std::shared_ptr<const ComplexFft<Real>> rows_inverse;
  std::shared_ptr<const ComplexFft<Real>> columns_forward;
  std::shared_ptr<const ComplexFft<Real>> columns_inverse;
  /// Null for long columns.
  std::shared_ptr<const ComplexFft<Real>> block_forward;
  std::shared_ptr<const ComplexFft<Real>> block_inverse;
};

/// Conjugated, divided by the tile's points, and with a line for each column.
template <class Real>
struct Spectrum : ComplexPlane<Real> {
  /// Of the taps `tap(x, y) / divisor`.
  Spectrum(const Transforms<Real>& transforms, int taps_across, int taps_down, auto tap,
           double divisor, int threads)
      : ComplexPlane<Real>(transforms.width, transforms.height, Contents::unset),
        columns(transforms.width) {
    const ComplexPlane<Real> inputs(threads, columns);
    std::vector<ComplexPlane<Real>> outputs;
    outputs.reserve(threads);
    for (int thread = 0; thread < threads; ++thread)
      outputs.emplace_back(kBlockLines, std::max(columns, transforms.height));
    divisor = divisor * columns * transforms.height;
    share_blocks(taps_down, threads, [&](int thread, int top) {
      for (int y = top; y < std::min(top + kBlockLines, taps_down); ++y) {
        for (int x = 0; x < taps_across; ++x)
          inputs[thread][x] = static_cast<Real>(tap(x, y) / divisor);
        transforms.rows_forward->run(inputs[thread], outputs[thread][y - top]);
      }
      turn_back(outputs[thread], columns, *this, top);
    });
    share_blocks(columns, threads, [&](int thread, int left) {
      std::complex<Real>* output = outputs[thread][0];
      for (int x = left; x < left + kBlockLines; ++x) {
        std::fill((*this)[x] + taps_down, (*this)[x] + transforms.height, 0);
        transforms.columns_forward->run((*this)[x], output);
        std::transform(output, output + transforms.height, (*this)[x],
                       [](std::complex<Real> value) { return std::conj(value); });
      }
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
        lines_(kBlockLines, transforms.height),
        sums_(most_planes > 1 ? kBlockLines + 1 : 1, transforms.height) {}

  /// Correlates a block of each plane with its spectrum, and leaves their sum in the first.
  void run(std::span<const ComplexPlane<Real>> planes, std::span<const Spectrum<Real>> spectra,
           int x) const {
    transforms_.block_forward ? run_short(planes, spectra, x) : run_long(planes, spectra, x);
  }

 private:
  void run_short(std::span<const ComplexPlane<Real>> planes,
                 std::span<const Spectrum<Real>> spectra, int x) const {
    const int height = transforms_.height;
    for (std::size_t i = 0; i < planes.size(); ++i) {
      transforms_.block_forward->run(planes[i][0] + x, i == 0 ? lines_[0] : sums_[0]);
      for (int line = 0; line < kBlockLines; ++line) {
        const Real* factors = spectra[i].parts(x + line);
        i == 0 ? kernels_.multiply(lines_.parts(line), factors, height)
               : kernels_.add_products(sums_.parts(line), factors, height, lines_.parts(line));
      }
    }
    transforms_.block_inverse->run(lines_[0], planes[0][0] + x);
  }

  void run_long(std::span<const ComplexPlane<Real>> planes, std::span<const Spectrum<Real>> spectra,
                int x) const {
    const int height = transforms_.height;
    for (std::size_t i = 0; i < planes.size(); ++i) {
      turn(planes[i], x, height, lines_);
      for (int line = 0; line < kBlockLines; ++line) {
        // A lone plane keeps no sums for the next, and so needs less of the cache.
        const int sum = planes.size() > 1 ? line + 1 : 0;
        const Real* factors = spectra[i].parts(x + line);
        transforms_.columns_forward->run(lines_[line], sums_[i == 0 ? sum : 0]);
        i == 0 ? kernels_.multiply(sums_.parts(sum), factors, height)
               : kernels_.add_products(sums_.parts(0), factors, height, sums_.parts(sum));
        if (i + 1 == planes.size()) transforms_.columns_inverse->run(sums_[sum], lines_[line]);
      }
    }
    turn_back(lines_, height, planes[0], x);
  }

  const Transforms<Real>& transforms_;
  const FftKernels<Real> kernels_ = FftKernels<Real>::chosen();
  ComplexPlane<Real> lines_;
  /// Under several planes, it has a line for each of those, and one to spare.
  ComplexPlane<Real> sums_;
};

}  // namespace pixkern::cpu
