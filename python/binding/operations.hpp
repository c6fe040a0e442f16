// The operations that Python can call by name.
#pragma once

#include <optional>

#include "layout.hpp"

namespace pixkern::python {

/// A second image, which only `bilateral` takes. An outline's has no pixels.
struct Guide {
  Layout layout;
  ConstView view;
};

struct Request {
  Format format() const { return {type, layout.shape()}; }

  PixelType type;
  const Layout& layout;
  /// The operation's own, in the order of its Python signature.
  const nb::tuple& arguments;
  const FilterOptions& options;
  const std::optional<Guide>& guide;
};

Plan plan(std::string_view operation, const Request& request);

}  // namespace pixkern::python
