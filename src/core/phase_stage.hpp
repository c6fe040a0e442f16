// What the stages of phase correlation share. Host and device both compile them.
#pragma once

#include <cmath>
#include <cstdint>

#include <pixkern/fourier.hpp>

#include "core/complex.hpp"
#include "core/stage.hpp"

namespace pixkern::phase {

inline constexpr float kTwoPi = 6.2831853F;

using Bin = Complex<float>;

/// The unit number at that many turns.
PIXKERN_PORTABLE Complex<float> turned(float turns) {
  return {cosf(kTwoPi * turns), sinf(kTwoPi * turns)};
}

/// Turns by `rate` for each column of a run, at one product a step.
struct Phasor {
  PIXKERN_PORTABLE Phasor(const Run& run, float turns_at_zero, float rate)
      : value(turned(turns_at_zero + rate * static_cast<float>(run.first))),
        step(turned(rate * static_cast<float>(run.step))) {}

  PIXKERN_PORTABLE Complex<float> next() {
    const Complex<float> current = value;
    value = value * step;
    return current;
  }

  Complex<float> value;
  Complex<float> step;
};

/// An index past the middle stands for a negative frequency or shift.
PIXKERN_PORTABLE int signed_index(int index, int length) {
  return 2 * index > length ? index - length : index;
}

/// What is known of one pair of pictures. It starts as zeros.
struct Estimate {
  int whole_x;
  int whole_y;
  /// What remains after the whole shift.
  Shift rest;
  /// Of the reference and of the moved picture. They bring its grey levels within +-1.
  double mean[2];
  double gain[2];
};

}  // namespace pixkern::phase
