// A thread's points on their way from pixels of any type, and back. They are evenly spaced along a
// row or a column of their tile.
//
// Pixels are marked as streaming. Otherwise they push the kernels' long code out of the L2 cache,
// and every block starts by waiting for it.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "cuda/fft/butterflies.cuh"
#include "cuda/fft/steps.hpp"
#include "cuda/sample_io.cuh"

namespace pixkern::cuda::fft {

enum class Along { row, column };

/// What becomes of samples before the transform, in tiles of doubles.
struct FirstStep {
  template <class Real>
  __device__ __forceinline__ void operator()(int tile, Complex<Real> (&points)[kPoints]) const {
    if (!is_taken) return;
    const double pivot = pivots == nullptr ? 0 : pivots[tile];
    const auto step = [&](double sample) {
      const double distance = abs(sample) <= kWildest ? sample - pivot : 0;
      return is_squared ? distance * distance : distance;
    };
#pragma unroll
    for (auto& point : points) point = {step(point.re), step(point.im)};
  }

  /// Turns NaNs and those past kWildest into zeros, and does the rest.
  bool is_taken = false;
  /// Null, or what each tile's samples lose.
  const double* pivots = nullptr;
  bool is_squared = false;
};

/// A correlation as its kernels see it.
template <class Real>
struct Tiles {
  static Tiles of(const Work& work) {
    Source<unsigned> source = source_of<unsigned>(work.job);
    source.fill = 0;
    with_pixel(source.type, [&](auto pixel) {
      pixel = static_cast<decltype(pixel)>(work.job.fill);
      std::memcpy(&source.fill, &pixel, sizeof pixel);
    });
    return {source,        {Destination::of(work.job.output), work.job.last_step<Real>()},
            work.tiling,   Guard(work.job),
            work.job.left, static_cast<const Complex<Real>*>(work.spectrum),
            work.surveys};
  }

  /// Its fill is a pixel's bits.
  Source<unsigned> source;
  Sink<Real> sink;
  FftTiling tiling;
  Guard guard;
  /// In pixels.
  int left;
  const Complex<Real>* spectrum;
  Survey* surveys;
  FirstStep first_step = {};
};

/// Stores the sum of several correlations, and surveys them as one. They differ only in their
/// sources, first steps and spectra.
void correlate_in_passes(const Gpu& gpu, const Stream& stream,
                         const std::vector<Tiles<double>>& terms);

__device__ inline int sample_bytes(PixelType type) {
  return with_pixel(type, [](auto pixel) -> int { return sizeof pixel; });
}

/// One channel of an input's row or column, from `first` on.
struct Line {
  /// Whether `count` samples lie inside it, and a step between them fits 32 bits.
  __device__ bool is_plain(int count) const {
    return !is_filled && first >= 0 && first + count <= min(size, last + 1) &&
           stride < kHighest<unsigned> / kPoints;
  }

  /// All of it; `start` then means nothing.
  bool is_filled;
  const std::uint8_t* start;
  std::int64_t stride;
  const PaddedAxis& axis;
  int size;
  int first;
  /// What lies beyond repeats this index.
  int last;
};

/// Calls `use` with an unsigned zero of that many bytes.
template <class Use>
__device__ __forceinline__ void with_word(std::int64_t bytes, Use use) {
  bytes == 4 ? use(0U) : bytes == 2 ? use(std::uint16_t{}) : use(std::uint8_t{});
}

/// The two lines take turns, so that the samples that they share are still in the L1 cache.
template <int kStep>
__device__ __forceinline__ void load_plain(const Source<unsigned>& source, const Line (&lines)[2],
                                           unsigned (&bits)[2][kPoints]) {
  const auto step = static_cast<unsigned>(kStep * lines[0].stride);
  with_word(sample_bytes(source.type), [&](auto word) {
#pragma unroll
    for (unsigned i = 0; i < 2 * kPoints; ++i) {
      const Line& line = lines[i % 2];
      bits[i % 2][i / 2] = __ldcs(reinterpret_cast<const decltype(word)*>(
          line.start + line.first * line.stride + std::uint64_t{step} * (i / 2)));
    }
  });
}

/// Where a thread's samples lie in their line, or kFilled.
template <Along kAlong, int kStep>
__device__ __forceinline__ void fold(const Line& line, int (&indices)[kPoints]) {
  if constexpr (kAlong == Along::column) {
    // All the lanes want the same rows.
    const int own = line.axis.fold(min(line.first + lane_index() * kStep, line.last));
#pragma unroll
    for (int i = 0; i < kPoints; ++i) indices[i] = __shfl_sync(~0U, own, i);
  } else {
    line.axis.fold_every(line.first, kStep, indices);
    const int last = line.axis.fold(line.last);
#pragma unroll
    for (int i = 0; i < kPoints; ++i) {
      if (i * kStep > line.last - line.first) indices[i] = last;
    }
  }
}

__device__ __forceinline__ void gather(const Source<unsigned>& source, const Line& line,
                                       const int (&indices)[kPoints], unsigned (&bits)[kPoints]) {
  const int lowest = line.is_filled ? kHighest<int> : 0;
  with_word(sample_bytes(source.type), [&](auto word) {
#pragma unroll
    for (int i = 0; i < kPoints; ++i) {
      const std::uint8_t* from = line.start + static_cast<unsigned>(indices[i]) * line.stride;
      bits[i] = source.fill;
      if (indices[i] >= lowest) bits[i] = __ldcs(reinterpret_cast<const decltype(word)*>(from));
    }
  });
}

/// Loads the points from (x, y) of a tile on, borders included.
template <Along kAlong, int kStep, class Real>
__device__ __forceinline__ void load_points(const Tiles<Real>& tiles, const FftTile& tile, int x,
                                            int y, Complex<Real> (&points)[kPoints]) {
  const Source<unsigned>& source = tiles.source;
  const std::int64_t bytes = sample_bytes(source.type);
  const std::int64_t pixel_bytes = source.channels * bytes;
  const std::uint8_t* plane = source.row(tile.image, 0) + tile.channel * bytes;
  const int last_x = tiles.left + tiles.tiling.x.last_input;
  const int last_y = source.top + tiles.tiling.y.last_input;
  x += tiles.left + tile.x;
  y += source.top + tile.y;
  const auto line_at = [&](int left) -> Line {
    if constexpr (kAlong == Along::row) {
      const int row = source.fold_y(min(y, last_y));
      const std::uint8_t* start = plane + row * source.row_stride;
      const int width = pixel_of(source.samples, source.channels);
      return {row == kFilled, start, pixel_bytes, source.x_axis, width, left, last_x};
    } else {
      const int column = source.x_axis.fold(min(left, last_x));
      const std::uint8_t* start = plane + column * pixel_bytes;
      return {column == kFilled, start, source.row_stride, source.y_axis, source.height, y, last_y};
    }
  };
  const Line lines[] = {line_at(x), line_at(x + tiles.tiling.x.step)};
  // Only bits, so that all of a thread's loads are under way before it converts the first.
  unsigned bits[2][kPoints];
  constexpr int kSpan = (kPoints - 1) * kStep + 1;
  if (__all_sync(~0U, lines[0].is_plain(kSpan) && lines[1].is_plain(kSpan))) {
    load_plain<kStep>(source, lines, bits);
  } else {
    int indices[kPoints];
    fold<kAlong, kStep>(lines[0], indices);
    gather(source, lines[0], indices, bits[0]);
    if constexpr (kAlong == Along::row) fold<kAlong, kStep>(lines[1], indices);
    gather(source, lines[1], indices, bits[1]);
  }
  with_pixel(source.type, [&](auto pixel) {
    const auto value = [&](unsigned word) {
      memcpy(&pixel, &word, sizeof pixel);
      return static_cast<Real>(pixel);
    };
#pragma unroll
    for (int i = 0; i < kPoints; ++i) points[i] = {value(bits[0][i]), value(bits[1][i])};
  });
}

/// Turns NaNs into zeros, and starts the survey of the points.
template <class Real>
__device__ __forceinline__ Survey clear_nans(Complex<Real> (&points)[kPoints]) {
  // One instruction tests two samples. A false alarm costs only an inspection.
  Real probe = 0;
#pragma unroll
  for (const auto& [re, im] : points) probe = fma(re, im, probe);
  Survey survey;
  if (!__any_sync(~0U, isnan(probe))) return survey;
#pragma unroll
  for (auto& point : points)
    point = {isnan(point.re) ? 0 : point.re, isnan(point.im) ? 0 : point.im};
  survey.is_suspect = 1;
  return survey;
}

/// Whether any of the sums from (x, y) of a tile on is an output, and faint.
template <Along kAlong, int kStep, class Real>
__device__ __forceinline__ bool has_faint(const FftTiling& tiling, const FftTile& tile, int x,
                                          int y, float level,
                                          const Complex<Real> (&sums)[kPoints]) {
  const int rows = tiling.y.outputs_from(tile.y);
  bool is_found = false;
#pragma unroll
  for (int part = 0; part < 2; ++part) {
    const int columns = tiling.x.outputs_from(tile.x + part * tiling.x.step);
#pragma unroll
    for (int i = 0; i < kPoints; ++i) {
      const bool is_output = x + (kAlong == Along::row ? i * kStep : 0) < columns &&
                             y + (kAlong == Along::column ? i * kStep : 0) < rows;
      is_found |= is_output && abs(part == 0 ? sums[i].re : sums[i].im) < level;
    }
  }
  return is_found;
}

/// Stores those of the sums from (x, y) of a tile on that are its outputs.
template <Along kAlong, int kStep, class Real>
__device__ __forceinline__ void store_points(const Tiles<Real>& tiles, unsigned index,
                                             const FftTile& tile, int x, int y,
                                             const Survey& survey,
                                             const Complex<Real> (&sums)[kPoints]) {
  const Sink<Real>& sink = tiles.sink;
  const FftTiling& tiling = tiles.tiling;
  const float faint_level = tiles.guard.faint_level(survey);
  if (faint_level > 0 && has_faint<kAlong, kStep>(tiling, tile, x, y, faint_level, sums))
    tiles.surveys[index].is_suspect = 1;
  const Real floor = tiles.guard.floor_for(survey);
  const int rows = tiling.y.outputs_from(tile.y) - y;
  const int first_columns = tiling.x.outputs_from(tile.x) - x;
  const int second_columns = tiling.x.outputs_from(tile.x + tiling.x.step) - x;
  const auto room = [&](int columns) {
    return min(rows, columns) <= 0 ? 0 : kAlong == Along::row ? columns : rows;
  };
  const int rooms[] = {room(first_columns), room(second_columns)};
  const int most = kAlong == Along::row ? tiling.x.step : rows;
  const auto store_as = [&](auto pixel, auto convert) {
    const std::int64_t pixel_bytes = tiling.channels * sizeof pixel;
    const std::int64_t step = kStep * (kAlong == Along::row ? pixel_bytes : sink.row_stride);
    std::uint8_t* first =
        sink.row(tile.image, tile.y + y) + (tile.x + x) * pixel_bytes + tile.channel * sizeof pixel;
    const auto store = [&](std::uint8_t* to, Real sum, bool is_wanted) {
      store_streaming_if(is_wanted, to, convert(sum));
    };
#pragma unroll
    for (int i = 0; i < kPoints; ++i, first += step) {
      if (i % 4 == 0 && i > 0 && i * kStep >= most) return;
      store(first, sums[i].re, i * kStep < rooms[0]);
      store(first + tiling.x.step * pixel_bytes, sums[i].im, i * kStep < rooms[1]);
    }
  };
  if constexpr (std::is_same_v<Real, double>) {
    if (sink.type == kSums) {
      store_as(Real{}, [](Real sum) { return sum; });
      return;
    }
  }
  with_pixel(sink.type, [&](auto pixel) {
    store_as(pixel, [&](Real sum) {
      return sink.step.template pixel<decltype(pixel)>(tiles.guard.settled(sum, floor));
    });
  });
}

/// Gives each lane the survey of all the lanes.
__device__ inline Survey of_warp(const Survey& own) {
  return {warp_maximum(own.loudest), ~warp_maximum(~own.quietest), warp_maximum(own.highest_bits),
          warp_maximum(own.is_suspect)};
}

}  // namespace pixkern::cuda::fft
