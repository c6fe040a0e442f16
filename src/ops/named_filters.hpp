#pragma once

#include <pixkern/named_filters.hpp>

#include "ops/correlate.hpp"

namespace pixkern {

/// A stencil that owns its taps.
struct NamedStencil {
  operator Stencil() const { return {operation, taps, anchor, padding}; }

  std::string_view operation;
  Taps taps;
  Anchor anchor = {taps.width / 2, taps.height / 2};
  Anchor padding = {0, 0};
};

NamedStencil gaussian_stencil(const Format& input, const Sigma& sigma,
                              const GaussianOptions& options);

}  // namespace pixkern
