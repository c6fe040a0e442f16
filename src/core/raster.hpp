// A batch of pictures whose channels are interleaved or in planes, for the host and the device.
#pragma once

#include <cstdint>

#include "core/pixel_type.hpp"

namespace pixkern {

/// Byte is const for an input. Strides are in bytes.
template <class Byte>
struct Raster {
  /// Where the view has several images for each picture, they are its planes.
  template <class Void>
  static Raster of(const BasicView<Void>& view, std::int64_t pictures) {
    const auto planes = static_cast<int>(view.shape.batch / pictures);
    const int size = size_of(view.type);
    return {view.row(0),
            planes * view.image_stride,
            view.row_stride,
            planes > 1 ? view.image_stride : size,
            view.shape.channels * size,
            view.shape.channels * planes,
            view.type};
  }

  bool is_planar() const { return pixel_stride == size_of(type); }

  /// A channel past the last stands for the last.
  PIXKERN_PORTABLE Byte* at(int picture, int y, int x, int channel) const {
    return data + picture * picture_stride + y * row_stride + std::int64_t{x} * pixel_stride +
           (channel < channels ? channel : channels - 1) * channel_stride;
  }

  template <class Real = float>
  PIXKERN_PORTABLE Real value(int picture, int y, int x, int channel) const {
    const void* sample = at(picture, y, x, channel);
    return with_pixel(type, [sample](auto pixel) {
      return static_cast<Real>(*static_cast<const decltype(pixel)*>(sample));
    });
  }

  Byte* data;
  std::int64_t picture_stride;
  std::int64_t row_stride;
  std::int64_t channel_stride;
  int pixel_stride;
  int channels;
  PixelType type;
};

using InputRaster = Raster<const std::uint8_t>;
using OutputRaster = Raster<std::uint8_t>;

}  // namespace pixkern
