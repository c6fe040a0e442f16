// Complex numbers that host and device both compile. One load or store moves a whole one.
#pragma once

#include <cmath>

#include "core/portable.hpp"

namespace pixkern {

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  PIXKERN_PORTABLE Complex operator+(Complex other) const { return {re + other.re, im + other.im}; }
  PIXKERN_PORTABLE Complex operator*(Complex other) const {
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  PIXKERN_PORTABLE Complex operator*(Real factor) const { return {re * factor, im * factor}; }
  PIXKERN_PORTABLE Complex conjugate() const { return {re, -im}; }
  PIXKERN_PORTABLE Real magnitude() const { return std::sqrt(re * re + im * im); }

  Real re;
  Real im;
};

}  // namespace pixkern
