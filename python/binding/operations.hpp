// The operations that Python can call by name.
#pragma once

#include "layout.hpp"

namespace pixkern::python {

struct Request {
  Format format() const { return {type, layout.shape()}; }

  PixelType type;
  const Layout& layout;
  /// The operation's own, in the order of its Python signature.
  const nb::tuple& arguments;
  const FilterOptions& options;
};

Plan plan(std::string_view operation, const Request& request);

}  // namespace pixkern::python
