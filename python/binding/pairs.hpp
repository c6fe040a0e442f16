// The calls that measure one array against another.
#pragma once

#include "arguments.hpp"

namespace pixkern::python {

/// (dx, dy, response), or for a batch a list of them. `methods` is the Python side of a Framework.
nb::object find_shifts(nb::handle methods, nb::handle moved, nb::handle reference,
                       const nb::dict& keywords);

/// The members of a Difference. `name` starts the messages.
nb::tuple find_difference(nb::handle methods, nb::handle a, nb::handle b, std::string_view name,
                          nb::handle peak, const nb::dict& keywords);

}  // namespace pixkern::python
