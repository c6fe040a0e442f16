// The definition of the bilateral filter, in doubles. It shares no logic with the library.
#pragma once

#include "reference/filter.hpp"

namespace pixkern::reference {

struct BilateralFilter {
  double sigma_space;
  double sigma_range;
  /// Its guide and planes are not used.
  BilateralOptions options = {};
  std::optional<Pixels> guide = std::nullopt;
};

Pixels apply(const BilateralFilter& filter, const Pixels& input);

}  // namespace pixkern::reference
