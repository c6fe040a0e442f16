// Views as kernels see them: rows of samples, with int coordinates.
#pragma once

#include <cstdint>

#include "core/border.hpp"
#include "core/correlation.hpp"

namespace pixkern::cuda {

/// Byte is const for an input.
template <class Byte>
struct Rows {
  template <class Void>
  static Rows of(const BasicView<Void>& view) {
    return {view.row(0), view.row_stride, view.shape.batch > 1 ? view.image_stride : 0,
            static_cast<int>(view.shape.row_samples()), static_cast<int>(view.shape.height)};
  }

  PIXKERN_PORTABLE Byte* row(int image, int y) const {
    return data + image * image_stride + y * row_stride;
  }

  /// Whether every row starts `offset` bytes before a multiple of `alignment`.
  bool is_aligned(int alignment, int offset = 0) const {
    const auto first = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(data)) + offset;
    return (first | row_stride | image_stride) % alignment == 0;
  }

  Byte* data;
  std::int64_t row_stride;
  std::int64_t image_stride;
  int samples;
  int height;
};

using Destination = Rows<std::uint8_t>;

/// An input that knows its border rule, and where the first output's window starts in it.
template <class Sample>
struct Source : Rows<const std::uint8_t> {
  /// These give kFilled where `fill` applies.
  __device__ int fold_x(int x) const { return fold_sample(x, width, channels, border); }
  __device__ int fold_y(int y) const { return fold(y, height, border); }

  int width;
  int channels;
  Border border;
  Sample fill;
  /// In samples.
  int left;
  int top;
};

inline Source<std::uint8_t> source_of(const Correlation& job) {
  const Shape& shape = job.input.shape;
  return {Rows<const std::uint8_t>::of(job.input),
          static_cast<int>(shape.width),
          shape.channels,
          job.border,
          job.fill,
          job.left * shape.channels,
          job.top};
}

}  // namespace pixkern::cuda
