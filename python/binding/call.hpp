// One call of an operation. `framework` is a pixkern._frameworks.Framework, which knows all that is
// particular to one kind of array.
#pragma once

#include <vector>

#include "arrays.hpp"

namespace pixkern::python {

/// A framework's array, as the library sees it.
struct Array {
  /// The caller's memory, or else a packed copy.
  static Array borrow(nb::handle framework, nb::handle image, nb::handle layout);

  nb::object object;
  Tensor tensor;
  Layout layout;
  View view;
};

/// Returns `out`, or a new array of the framework's.
nb::object run(std::string_view operation, nb::handle framework, nb::handle image,
               const nb::tuple& arguments, const nb::dict& keywords);

/// What `run` would give for an image of that shape and pixel type.
struct Outline {
  Outline(std::string_view operation, nb::handle framework, const std::vector<std::int64_t>& sizes,
          nb::handle dtype, const nb::tuple& arguments, const nb::dict& keywords);

  std::string_view layout;
  nb::tuple shape;
  std::string_view type;
  /// How far a footprint reaches from its output pixel.
  int reach_x;
  int reach_y;
};

}  // namespace pixkern::python
