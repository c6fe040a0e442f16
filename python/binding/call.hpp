// One call of an operation.
#pragma once

#include <vector>

#include "framework.hpp"

namespace pixkern::python {

/// Whether planes may be interleaved in memory. A new result is then laid out likewise.
enum class Order { as_named, any };

/// A framework's array, as the library sees it.
struct Array {
  /// The caller's memory, or else a packed copy.
  static Array borrow(Framework framework, nb::handle image, nb::handle layout,
                      Order order = Order::as_named);

  /// For a call that waits, so that no array has to outlast it.
  Stream stream_to_wait_for(Framework framework) const {
    return view.device == Device::cpu() ? Stream() : framework.stream(view.device, nb::tuple());
  }

  nb::object object;
  Tensor tensor;
  Layout layout;
  View view;
};

/// Returns `out`, or a new array. `methods` is the Python side of a Framework.
nb::object run(std::string_view name, nb::handle methods, nb::handle image,
               const nb::tuple& arguments, const nb::dict& keywords);

/// What `run` would give for an image of that shape and NumPy dtype, which needs no converting.
struct Outline {
  Outline(std::string_view name, nb::handle methods, const std::vector<std::int64_t>& sizes,
          nb::handle dtype, const nb::tuple& arguments, const nb::dict& keywords);

  /// The image's. The result of matching lacks its axis of channels.
  std::string_view layout;
  nb::tuple shape;
  /// Whatever NumPy takes for a dtype.
  nb::object type;
  /// How far a footprint reaches from its output pixel.
  int reach_x = 0;
  int reach_y = 0;
};

}  // namespace pixkern::python
