// A job's pictures as kernels see them: from the first window on, with zeros all round.
#pragma once

#include <cstdint>

#include "core/matching.hpp"
#include "cuda/fft/plan.hpp"
#include "cuda/ptx.cuh"

namespace pixkern::cuda::match {

/// One channel of one row.
template <class Pixel>
struct PictureRow {
  __device__ Pixel operator[](int x) const {
    const auto column = static_cast<unsigned>(x + left);
    return column < width ? *as_global<const Pixel>(start + std::uint64_t{column} * stride)
                          : Pixel{};
  }

  const std::uint8_t* start;
  unsigned stride;
  int left;
  /// Or 0, for a row outside the picture.
  unsigned width;
};

/// Walks down one channel of one column.
template <class Pixel>
struct PictureColumn {
  __device__ double next() {
    const Pixel pixel = y++ < height ? *as_global<const Pixel>(at) : Pixel{};
    at = pinned(at + stride);
    return pixel;
  }

  const std::uint8_t* at;
  std::int64_t stride;
  unsigned y;
  /// Or 0, for a column outside the picture.
  unsigned height;
};

struct Pictures : InputRaster {
  static Pictures of(const Matching& job) {
    return {job.pictures(), static_cast<unsigned>(job.input.shape.width),
            static_cast<unsigned>(job.input.shape.height), job.left, job.top};
  }

  template <class Pixel>
  __device__ PictureRow<Pixel> row(int picture, int y, int channel) const {
    return {
        pinned(data + picture * picture_stride + (y + top) * row_stride + channel * channel_stride),
        pinned(static_cast<unsigned>(pixel_stride)), left,
        static_cast<unsigned>(y + top) < height ? width : 0};
  }

  template <class Pixel>
  __device__ PictureColumn<Pixel> column(int picture, int y, int x, int channel) const {
    return {at(picture, y + top, x + left, channel), row_stride, static_cast<unsigned>(y + top),
            static_cast<unsigned>(x + left) < width ? height : 0};
  }

  __device__ double sample(int picture, int y, int x, int channel) const {
    return with_pixel(
        type, [&](auto pixel) -> double { return row<decltype(pixel)>(picture, y, channel)[x]; });
  }

  /// A tame number that is like the samples near a place.
  __device__ double pivot(int picture, int y, int x, int channel) const {
    const auto nearest = value<double>(picture, min(max(y + top, 0), static_cast<int>(height) - 1),
                                       min(max(x + left, 0), static_cast<int>(width) - 1), channel);
    return abs(nearest) <= fft::kWildest / 2 ? nearest : 0;
  }

  unsigned width;
  unsigned height;
  int left;
  int top;
};

}  // namespace pixkern::cuda::match
