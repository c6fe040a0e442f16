#pragma once

#include <pixkern/filter.hpp>

#include "core/correlation.hpp"

namespace pixkern {

enum class Direction { correlate, convolve };

/// Checks a call's arguments and states it as a job, which borrows the kernel and the options.
Correlation plan_correlation(Direction direction, const ConstView& input, const View& output,
                             const Kernel& kernel, const FilterOptions& options);

}  // namespace pixkern
