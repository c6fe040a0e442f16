// The loops before and after a tile's transforms, and the sums that slide over it. Highway includes
// this once for each instruction set.
#include <hwy/highway.h>

#include "cpu/match/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixkern::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The compiler will not reorder a search for the least double by itself.
inline Census census(const double* samples, Range limits, int count) {
  Census total;
  int x = 0;
  const auto add_vectors = [&](auto tag) {
    const auto lanes = static_cast<int>(hn::Lanes(tag));
    const auto infinity = hn::Set(tag, INFINITY);
    auto lowest = infinity;
    auto highest = hn::Neg(infinity);
    auto are_tame = hn::FirstN(tag, lanes);
    for (; x + lanes <= count; x += lanes) {
      const auto values = hn::LoadU(tag, samples + x);
      const auto holds = hn::And(hn::Ge(values, hn::Set(tag, limits.lowest)),
                                 hn::Le(values, hn::Set(tag, limits.highest)));
      lowest = hn::Min(lowest, hn::IfThenElse(holds, values, infinity));
      highest = hn::Max(highest, hn::IfThenElse(holds, values, hn::Neg(infinity)));
      are_tame = hn::And(are_tame, holds);
    }
    total.add(
        {{hn::GetLane(hn::MinOfLanes(tag, lowest)), hn::GetLane(hn::MaxOfLanes(tag, highest))},
         !hn::AllTrue(tag, are_tame)});
  };
  add_vectors(hn::ScalableTag<double>());
  for (; x < count; ++x)
    total.add(limits.holds(samples[x]) ? Census{{samples[x], samples[x]}} : Census{{}, true});
  return total;
}

inline Census census_of_bytes(const std::uint8_t* samples, int count) {
  std::uint8_t lowest = UINT8_MAX;
  std::uint8_t highest = 0;
  for (int x = 0; x < count; ++x) {
    const std::uint8_t sample = samples[x];
    lowest = sample < lowest ? sample : lowest;
    highest = sample > highest ? sample : highest;
  }
  return {{1.0 * lowest, 1.0 * highest}};
}

inline void mark_wilds(const double* samples, Range range, int count,
                       std::uint8_t* HWY_RESTRICT marks) {
  for (int x = 0; x < count; ++x) marks[x] |= range.holds(samples[x]) ? 0 : 1;
}

inline void mark_breaks(const double* upper, const double* lower, int step, int count,
                        std::uint8_t* HWY_RESTRICT marks) {
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    const auto differs = [&](double other) { return other == upper[x] ? 0 : 1; };
    marks[x] |= differs(upper[x + step]) | differs(lower[x]) | differs(lower[x + step]);
  }
}

inline void slide_moments_down(const double* entering, const double* leaving, Range range,
                               int count, double* HWY_RESTRICT sums, double* HWY_RESTRICT squares) {
  for (int x = 0; x < count; ++x) {
    const double gained = range.centred(entering[x]);
    const double lost = leaving == nullptr ? 0 : range.centred(leaving[x]);
    sums[x] += gained - lost;
    squares[x] += gained * gained - lost * lost;
  }
}

inline void slide_bytes_down(const std::uint8_t* entering, const std::uint8_t* leaving, int pivot,
                             int count, double* HWY_RESTRICT sums, double* HWY_RESTRICT squares) {
  for (int x = 0; x < count; ++x) {
    const auto gained = static_cast<std::int16_t>(entering[x] - pivot);
    const auto lost = static_cast<std::int16_t>(leaving == nullptr ? 0 : leaving[x] - pivot);
    sums[x] += static_cast<std::int16_t>(gained - lost);
    // The pivot is the middle of their range, so a square fits in 16 bits.
    squares[x] += static_cast<std::int16_t>(gained * gained - lost * lost);
  }
}

/// Each lane steps a whole vector to the right at a time, so none waits for its neighbour.
inline void slide_moments_along(const double* values, int width, int count, double* out) {
#if HWY_TARGET == HWY_SCALAR
  for (int x = 0; x < count; ++x)
    out[x] = (x > 0 ? out[x - 1] : 0) + (values[x] - values[x - width]);
#else
  const hn::CappedTag<double, SharedKernels::kOverrun> tag;
  constexpr std::ptrdiff_t kLanes = hn::MaxLanes(tag);
  const auto change = [&](std::ptrdiff_t x) {
    return hn::Sub(hn::LoadU(tag, values + x), hn::LoadU(tag, values + x - width));
  };
  auto sums = hn::Zero(tag);
  auto earlier = sums;
  for (std::ptrdiff_t x = 0; x < count; x += kLanes) {
    const auto half_step = kLanes == 2 ? change(x) : hn::Add(change(x), change(x - 1));
    sums = hn::Add(sums, hn::Add(half_step, hn::ConcatLowerUpper(tag, half_step, earlier)));
    hn::StoreU(sums, tag, out + x);
    earlier = half_step;
  }
#endif
}

template <class Real>
void centre(const double* samples, Range range, double scale, int count, Real* HWY_RESTRICT out) {
  for (int x = 0; x < count; ++x) out[x] = static_cast<Real>(scale * range.centred(samples[x]));
}

template <class Real>
void centre_bytes(const std::uint8_t* samples, int pivot, Real scale, int count,
                  Real* HWY_RESTRICT out) {
  for (int x = 0; x < count; ++x) out[x] = scale * static_cast<Real>(samples[x] - pivot);
}

template <class Real>
void split_parts(const Real* values, double scale, int count, double* HWY_RESTRICT real_part,
                 double* HWY_RESTRICT imaginary_part) {
  for (std::ptrdiff_t x = 0; x < count; ++x) {
    real_part[x] = scale * values[2 * x];
    imaginary_part[x] = scale * values[2 * x + 1];
  }
}

}  // namespace pixkern::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
