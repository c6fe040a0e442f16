#pragma once

#include "arguments.hpp"

namespace pixkern::python {

void bind_files(nb::module_& module);

}  // namespace pixkern::python
