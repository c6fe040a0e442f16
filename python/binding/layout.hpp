// What each axis of an array means.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "arguments.hpp"

namespace pixkern::python {

using Sizes = std::span<const std::int64_t>;

/// An array's sizes under a layout such as "nchw". Separate planes count as images of a batch.
class Layout {
 public:
  /// `name` may be None, for interleaved channels.
  Layout(Sizes sizes, nb::handle name);

  std::string_view name() const { return name_; }
  const Shape& shape() const { return shape_; }
  bool is_batch() const { return name_.starts_with('n'); }
  /// Of each of the caller's images.
  std::int64_t planes() const { return planes_; }

  /// The same axes where the planes are interleaved in memory, if a view could have that many.
  std::optional<Layout> channels_last() const;
  bool is_channels_last() const { return is_planar() && shape_.channels > 1; }

  /// The layout of a guide: the same axes, but it may add or lack that of the channels.
  nb::str name_for_guide(nb::handle guide) const;
  /// Of each of the caller's images, wherever they lie.
  std::int64_t channels() const { return size_along('c'); }
  /// Whether only the channels differ.
  bool has_pixels_of(const Layout& other) const;

  /// The same axes, for a result.
  Layout resized(const Shape& shape) const;
  /// The same less the axis of channels, for a result that has one value for all of them.
  Layout without_channels(const Shape& shape) const;
  nb::tuple sizes() const;
  bool has_sizes(Sizes sizes) const;

  /// Empty unless the rows are packed and follow one another. Strides count samples.
  std::optional<View> view(void* data, PixelType type, Device device, Sizes strides) const;
  /// Copies host pixels that have no view.
  void pack(const void* data, Sizes strides, const View& packed) const;

 private:
  bool is_planar() const { return name_.ends_with("chw"); }
  std::int64_t size_along(char axis) const;
  /// `absent` where there is no such axis.
  std::int64_t pick(Sizes values, char axis, std::int64_t absent) const;

  std::string_view name_;
  Shape shape_;
  std::int64_t planes_ = 1;
};

}  // namespace pixkern::python
