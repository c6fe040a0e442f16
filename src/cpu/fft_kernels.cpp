// Plain loops, which the compiler vectorises, so that they can use the arithmetic in core.
#include "cpu/fft_kernels.hpp"

#include <cmath>
#include <cstddef>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fft_kernels.cpp"
#include <hwy/foreach_target.h>
// Needs the above.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixkern::cpu::HWY_NAMESPACE {
namespace {

template <class Real>
void join(const Real* real_part, const Real* imaginary_part, int spacing, int count,
          Real* HWY_RESTRICT values) {
  const auto copy = [&](std::ptrdiff_t step) {
    for (std::ptrdiff_t x = 0; x < count; ++x) {
      values[2 * x] = real_part[x * step];
      values[2 * x + 1] = imaginary_part[x * step];
    }
  };
  spacing == 1 ? copy(1) : copy(spacing);
}

template <class Real>
void split(const Real* values, int count, Guard guard, Real floor, Real* HWY_RESTRICT real_part,
           Real* HWY_RESTRICT imaginary_part) {
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    real_part[x] = guard.settled(values[2 * x], floor);
    imaginary_part[x] = guard.settled(values[2 * x + 1], floor);
  }
}

template <class Real>
void multiply(Real* HWY_RESTRICT values, const Real* factors, std::int64_t count) {
  for (std::int64_t x = 0; x < 2 * count; x += 2) {
    const Real re = values[x];
    const Real im = values[x + 1];
    values[x] = re * factors[x] - im * factors[x + 1];
    values[x + 1] = re * factors[x + 1] + im * factors[x];
  }
}

template <class Real>
void add_products(const Real* values, const Real* factors, std::int64_t count,
                  Real* HWY_RESTRICT totals) {
  for (std::int64_t x = 0; x < 2 * count; x += 2) {
    totals[x] += values[x] * factors[x] - values[x + 1] * factors[x + 1];
    totals[x + 1] += values[x] * factors[x + 1] + values[x + 1] * factors[x];
  }
}

/// Takes cells at every column, which is simpler for vectors than at every other.
template <class Real>
Survey survey(const Real* upper, const Real* lower, int count) {
  Survey total;
  for (std::ptrdiff_t x = 0; x < 2 * std::ptrdiff_t{count - 1}; ++x) {
    const auto column = [&](std::ptrdiff_t at) {
      return Survey::larger(total.add_sample(static_cast<float>(upper[at])),
                            total.add_sample(static_cast<float>(lower[at])));
    };
    total.add_cell(Survey::larger(column(x), column(x + 2)));
  }
  return total;
}

template <class Real>
bool has_faint(const Real* sums, int count, Real level) {
  int found = 0;
  for (int x = 0; x < count; ++x) found |= std::abs(sums[x]) < level ? 1 : 0;
  return found != 0;
}

template <class Real>
constexpr FftKernels<Real> kKernels = {join<Real>,         split<Real>,  multiply<Real>,
                                       add_products<Real>, survey<Real>, has_faint<Real>};

FftKernels<float> float_kernels() { return kKernels<float>; }
FftKernels<double> double_kernels() { return kKernels<double>; }

}  // namespace
}  // namespace pixkern::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixkern::cpu {

HWY_EXPORT(float_kernels);
HWY_EXPORT(double_kernels);

template <>
FftKernels<float> FftKernels<float>::chosen() {
  return HWY_DYNAMIC_DISPATCH(float_kernels)();
}

template <>
FftKernels<double> FftKernels<double>::chosen() {
  return HWY_DYNAMIC_DISPATCH(double_kernels)();
}

}  // namespace pixkern::cpu
#endif
