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

/// Walks down one channel of one column.
template <class Pixel>
class PictureColumn {
 public:
  __device__ PictureColumn(const Pictures& pictures, int picture, int y, int x, int channel)
      : pictures_(pictures),
        x_(x + pictures.left),
        y_(y + pictures.top),
        at_(pictures.at(picture, y_, x_, channel)) {}

  __device__ PictureColumn moved(int right, int down) const {
    PictureColumn other = *this;
    other.x_ += right;
    other.y_ += down;
    other.at_ =
        pinned(at_ + std::int64_t{right} * pictures_.pixel_stride + down * pictures_.row_stride);
    return other;
  }

  __device__ double next() {
    const unsigned height = static_cast<unsigned>(x_) < pictures_.width ? pictures_.height : 0;
    const Pixel pixel =
        static_cast<unsigned>(y_++) < height ? *as_global<const Pixel>(at_) : Pixel{};
    at_ = pinned(at_ + pictures_.row_stride);
    return pixel;
  }

 private:
  const Pictures& pictures_;
  int x_;
  int y_;
  const std::uint8_t* at_;
};

}  // namespace pixkern::cuda::match
