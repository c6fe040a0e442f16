#pragma once

namespace pixkern::python {

/// Operations of one family take the same elements and keywords.
enum class Family {
  filter,         ///< Real numbers, with borders and the like.
  transform,      ///< Real or complex numbers, of whole pictures.
  rearrangement,  ///< Any element, moved as the pixel type of its size.
  matching,       ///< Real numbers, with a template and a mask. A bool is read as a uint8.
};

}  // namespace pixkern::python
