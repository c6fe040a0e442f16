// Between DLPack tensors and the library's views.
#pragma once

#include <nanobind/ndarray.h>

#include <optional>

#include "layout.hpp"

namespace pixkern::python {

/// Keeps an array's memory alive. Make and destroy it with the GIL held.
class Tensor {
 public:
  enum class Access { read, write };

  /// From a DLPack capsule or a NumPy array. Empty if DLPack cannot describe it so.
  static std::optional<Tensor> borrow(nb::handle exported, Access access);

  Sizes sizes() const { return {array_.shape_ptr(), array_.ndim()}; }
  Sizes strides() const { return {array_.stride_ptr(), array_.ndim()}; }
  const void* data() const { return array_.data(); }
  /// Empty for any other type of element.
  std::optional<PixelType> type() const;
  Device device() const;
  /// Empty unless the type and the strides allow one.
  std::optional<View> view(const Layout& layout) const;

 private:
  nb::ndarray<nb::ro> array_;
};

/// A NumPy array that owns one host image. It is 2-D if that is grey.
nb::object to_numpy(Image image);

}  // namespace pixkern::python
