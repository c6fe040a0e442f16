#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>

#include <pixkern/device.hpp>

namespace pixkern {

/// Spectra are complex64. complex128 is only moved: by `copy`, `repeat` and the spectrum's shifts.
enum class PixelType { uint8, uint16, int16, int32, float32, complex64, complex128 };

constexpr bool is_complex(PixelType type) { return type >= PixelType::complex64; }

constexpr int size_of(PixelType type) {
  if (type == PixelType::uint8) return 1;
  if (is_complex(type)) return type == PixelType::complex64 ? 8 : 16;
  return type == PixelType::uint16 || type == PixelType::int16 ? 2 : 4;
}
std::string_view name_of(PixelType type);

inline constexpr int kMaxChannels = 4;

/// `batch` images of `height` rows of `width` pixels, each of 1 to 4 interleaved samples.
struct Shape {
  std::int64_t width = 0;
  std::int64_t height = 0;
  int channels = 1;
  std::int64_t batch = 1;

  constexpr std::int64_t row_samples() const { return width * channels; }
  constexpr std::int64_t samples() const { return row_samples() * height * batch; }

  friend constexpr bool operator==(const Shape& a, const Shape& b) {
    return a.width == b.width && a.height == b.height && a.channels == b.channels &&
           a.batch == b.batch;
  }
  friend constexpr bool operator!=(const Shape& a, const Shape& b) { return !(a == b); }
};

/// An image, less its pixels and their place.
struct Format {
  PixelType type;
  Shape shape;

  /// When packed.
  constexpr std::int64_t bytes() const { return shape.samples() * size_of(type); }
};

/// Pixels that someone else owns. Nothing outside a view is read or written. Use View or ConstView.
template <class Void>
struct BasicView {
  template <class T>
  using Pointer = std::conditional_t<std::is_const_v<Void>, const T*, T*>;

  /// Strides are in bytes; 0 means packed.
  BasicView(Void* pixels, PixelType pixel_type, Shape pixel_shape, Device location = Device::cpu(),
            std::int64_t bytes_between_rows = 0, std::int64_t bytes_between_images = 0)
      : data(pixels),
        type(pixel_type),
        shape(pixel_shape),
        device(location),
        row_stride(bytes_between_rows != 0 ? bytes_between_rows : row_bytes()),
        image_stride(bytes_between_images != 0 ? bytes_between_images : row_stride * shape.height) {
  }

  /// A View is also a ConstView.
  template <class Other, class = std::enable_if_t<std::is_convertible_v<Other*, Void*>>>
  BasicView(const BasicView<Other>& view)
      : BasicView(view.data, view.type, view.shape, view.device, view.row_stride,
                  view.image_stride) {}

  Format format() const { return {type, shape}; }
  std::int64_t row_bytes() const { return shape.row_samples() * size_of(type); }

  /// The first sample of a row, in the memory of `device`.
  template <class Sample = std::uint8_t>
  Pointer<Sample> row(std::int64_t y, std::int64_t image = 0) const {
    Void* start = static_cast<Pointer<std::byte>>(data) + image * image_stride + y * row_stride;
    return static_cast<Pointer<Sample>>(start);
  }

  /// A rectangle of each image, without a copy.
  BasicView crop(std::int64_t x, std::int64_t y, std::int64_t width, std::int64_t height) const;
  /// Some images of a batch, without a copy.
  BasicView images(std::int64_t first, std::int64_t count) const;

  Void* data;
  PixelType type;
  Shape shape;
  Device device;
  std::int64_t row_stride;
  std::int64_t image_stride;
};

using View = BasicView<void>;
using ConstView = BasicView<const void>;

/// Owns packed pixels on one device. It moves; `to` makes copies.
///
/// GPU memory is taken and given back in the order of the stream that the image was made on, so
/// neither waits. Keep the image until work that uses it on any other stream has finished.
class Image {
 public:
  /// The pixels start undefined.
  Image(PixelType type, Shape shape, Device device = Device::cpu(), const Stream& stream = {});
  /// A copy of `source` on `device`.
  Image(ConstView source, Device device, const Stream& stream = {});

  Image(Image&& other) noexcept;
  Image& operator=(Image&& other) noexcept;
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image() = default;

  /// A copy on `device`, queued behind the work that made this image.
  Image to(Device device) const;
  Image to(Device device, const Stream& stream) const { return {view_, device, stream}; }

  Format format() const { return view_.format(); }
  PixelType type() const { return view_.type; }
  const Shape& shape() const { return view_.shape; }
  Device device() const { return view_.device; }
  /// The one that it was made on.
  const Stream& stream() const { return stream_; }

  View view() { return view_; }
  ConstView view() const { return view_; }
  operator View() & { return view_; }
  operator ConstView() const { return view_; }

 private:
  Stream stream_;
  std::shared_ptr<void> memory_;
  View view_;
};

/// Copies between views of one shape and type, on any devices. A copy to the host waits.
void copy(ConstView source, View destination, const Stream& stream = {});

/// The bytes between neighbours along each axis. Any may be 0 or negative.
struct Strides {
  std::int64_t image;
  std::int64_t row;
  std::int64_t pixel;
  std::int64_t channel;
};

/// Fills a host view from host pixels of its shape and type that no view could describe. `source`
/// is their first sample. The two must not overlap.
void copy_strided(const void* source, const Strides& strides, View destination);

/// Copies one channel between host views of one shape and type.
void copy_channel(ConstView source, View destination, int channel);

}  // namespace pixkern
