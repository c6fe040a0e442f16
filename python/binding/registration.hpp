// phase_correlate, which reads two arrays and makes none.
#pragma once

#include "arguments.hpp"

namespace pixkern::python {

/// (dx, dy, response), or a list of them if `moved` has an axis of images.
nb::object find_shifts(nb::handle methods, nb::handle moved, nb::handle reference,
                       const nb::dict& keywords);

}  // namespace pixkern::python
