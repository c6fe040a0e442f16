// find_template, which reads many arrays and makes none.
#pragma once

#include "arguments.hpp"

namespace pixkern::python {

/// A list of `match_type`, a named tuple, or one such list for each picture if the image has an
/// axis of images. `masks` is empty, or has an array or None for each template. `arguments` are the
/// keywords of the Python signature, in order, less the mask.
nb::object find_matches(nb::handle methods, nb::handle image, const nb::list& templates,
                        const nb::list& masks, const nb::tuple& arguments, nb::handle match_type);

}  // namespace pixkern::python
