// What every filter does with its taps: check the call, state it as a job, and run it.
#pragma once

#include <string_view>
#include <utility>

#include <pixkern/filter.hpp>

#include "core/correlation.hpp"
#include "ops/checks.hpp"

namespace pixkern {

struct Stencil {
  /// Starts every error message.
  std::string_view operation;
  const Taps& taps;
  /// The tap on the output pixel. It may lie outside the taps.
  Anchor anchor;
  /// Zero taps that are left out on either side, but count for the valid and full extents.
  Anchor padding = {0, 0};
};

enum class Direction { correlate, convolve };

/// Borrows the kernel.
Stencil stencil_of(const Kernel& kernel, Direction direction);

/// The job borrows the taps and the options.
Correlation plan_correlation(const Stencil& stencil, const ConstView& input, const View& output,
                             const FilterOptions& options);

/// Runs a job whose views are on the host.
void offload_correlation(const Correlation& job, Device device);

Image filter(const Stencil& stencil, const ConstView& input, const FilterOptions& options);
void filter(const Stencil& stencil, const ConstView& input, const View& output,
            const FilterOptions& options);

/// All of a plan but `run`.
Plan outline(const Stencil& stencil, const Format& input, const FilterOptions& options);

/// `owner` holds the taps, and converts to their Stencil.
template <class Owner>
Plan plan_filter(Owner owner, const Format& planned, FilterOptions options) {
  Plan plan = outline(owner, planned, options);
  options.dtype = plan.result.type;
  plan.run = [owner = std::move(owner), planned, options](ConstView input, View output) {
    const Stencil stencil = owner;
    check_planned(stencil.operation, planned, input.format());
    filter(stencil, input, output, options);
  };
  return plan;
}

}  // namespace pixkern
