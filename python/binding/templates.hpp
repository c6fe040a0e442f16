// The templates and masks that go with an image.
#pragma once

#include "call.hpp"

namespace pixkern::python {

/// Each is of the image's kind, or is NumPy's. The template's channels come to lie as the image's.
Array borrow_template(Framework framework, nb::handle pattern, const Layout& image,
                      std::string_view role = "template");
Array borrow_mask(Framework framework, nb::handle mask, const Layout& image,
                  std::string_view role = "mask");

/// The same with no pixels, from the shape alone.
ConstView outline_template(nb::handle pattern, const Layout& image);
ConstView outline_mask(nb::handle mask, const Layout& image);

}  // namespace pixkern::python
