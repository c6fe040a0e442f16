// The loops between the transforms of a tile, compiled for each instruction set. A complex value is
// two Reals, and counts are of complex values.
#pragma once

#include "core/fft_guard.hpp"

namespace pixkern::cpu {

template <class Real>
struct FftKernels {
  /// The best for this processor.
  static FftKernels chosen();

  /// The parts' samples are `spacing` apart.
  void (*join)(const Real* real_part, const Real* imaginary_part, int spacing, int count,
               Real* values);
  void (*split)(const Real* values, int count, Guard guard, Real floor, Real* real_part,
                Real* imaginary_part);
  void (*multiply)(Real* values, const Real* factors, std::int64_t count);
  void (*add_products)(const Real* values, const Real* factors, std::int64_t count, Real* totals);
  /// Of two rows.
  Survey (*survey)(const Real* upper, const Real* lower, int count);
  /// This count is of Reals.
  bool (*has_faint)(const Real* sums, int count, Real level);
};

template <>
FftKernels<float> FftKernels<float>::chosen();
template <>
FftKernels<double> FftKernels<double>::chosen();

}  // namespace pixkern::cpu
