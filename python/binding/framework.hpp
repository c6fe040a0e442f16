#pragma once

#include <optional>

#include "arrays.hpp"

namespace pixkern::python {

/// Calls the methods of a pixkern._framework.Framework, which knows one kind of array.
class Framework {
 public:
  explicit Framework(nb::handle self, Family family = Family::filter)
      : self_(self), family_(family) {}

  /// Of the operation at hand.
  Family family() const { return family_; }

  /// Empty if DLPack cannot describe the array so.
  std::optional<Tensor> borrow(nb::handle array, Tensor::Access access) const;
  nb::object as_guide(nb::handle guide) const;
  /// This one, or NumPy for a template or a mask that is its array.
  Framework holder_of(nb::handle operand) const;
  /// From (C, H, W) to (H, W, C).
  nb::object move_channels_last(nb::handle array) const;
  void prepare_out(nb::handle out) const;
  nb::object pack(nb::handle array) const;
  /// A rearrangement's array has the elements of `like`.
  nb::object empty(nb::handle like, const Layout& layout, PixelType type) const;
  void assign(nb::handle out, nb::handle result) const;
  /// The memory of `arrays` lasts until the work queued next is done. Any may be None.
  Stream stream(Device device, const nb::tuple& arrays) const;
  PixelType pixel_type(nb::handle dtype) const;

 private:
  nb::handle self_;
  Family family_;
};

}  // namespace pixkern::python
