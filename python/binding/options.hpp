#pragma once

#include "framework.hpp"

namespace pixkern::python {

/// The keywords that operations share. It borrows from their dictionary.
struct Options {
  Options(const nb::dict& keywords, Framework framework);

  FilterOptions filter;
  nb::handle layout = nb::none();
  nb::handle out = nb::none();
  nb::handle guide = nb::none();
  nb::handle pattern = nb::none();
  nb::handle mask = nb::none();
};

}  // namespace pixkern::python
