// The bilateral filter's loops over taps. Lanes are adjacent pixels, and the multipliers limit the
// speed, half of it spent on exponentials. Highway includes this once for each instruction set.
#include <hwy/highway.h>

#include <algorithm>
#include <cstdlib>

#include "cpu/bilateral_kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixkern::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Floats()));

HWY_INLINE Vector splat(float value) { return hn::Set(Floats(), value); }

/// 2^x within 3e-6 of itself, for x from -1/2 to 1/2.
HWY_INLINE Vector power_of_fraction(Vector x) {
  Vector sum = hn::MulAdd(x, splat(0.00958285F), splat(0.05590642F));
  sum = hn::MulAdd(x, sum, splat(0.24024099F));
  sum = hn::MulAdd(x, sum, splat(0.69312419F));
  return hn::MulAdd(x, sum, splat(1));
}

/// Weights below 2^-64 become 0, long before they could make a slow denormal.
HWY_INLINE Vector power_of_two(Vector exponent) {
  const auto counts = hn::Gt(exponent, splat(-64));
#if HWY_TARGET <= HWY_AVX3
  constexpr int kToNearest = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;
  const Vector fraction = {_mm512_reduce_ps(exponent.raw, kToNearest)};
  return {_mm512_maskz_scalef_ps(counts.raw, power_of_fraction(fraction).raw,
                                 hn::Sub(exponent, fraction).raw)};
#else
  // Adding this rounds to a whole number, and leaves that in the lowest bits.
  const Vector rounder = splat(0x1.8p23F);
  const Vector whole = hn::Add(exponent, rounder);
  const Vector power = power_of_fraction(hn::Sub(exponent, hn::Sub(whole, rounder)));
  const hn::RebindToUnsigned<Floats> words;
  const auto bits =
      hn::Add(hn::BitCast(words, power), hn::ShiftLeft<23>(hn::BitCast(words, whole)));
  return hn::IfThenElseZero(counts, hn::BitCast(Floats(), bits));
#endif
}

/// A vector from each of kCount planes.
template <int kCount>
struct Vectors {
  static HWY_INLINE Vectors zeros() {
    Vectors result;
    for (Vector& vector : result.all) vector = hn::Zero(Floats());
    return result;
  }

  static HWY_INLINE Vectors load(const float* from, std::ptrdiff_t pitch) {
    Vectors result;
    for (int i = 0; i < kCount; ++i) result.all[i] = hn::LoadU(Floats(), from + i * pitch);
    return result;
  }

  HWY_INLINE void store(float* to, std::ptrdiff_t pitch) const {
    for (int i = 0; i < kCount; ++i) hn::StoreU(all[i], Floats(), to + i * pitch);
  }

  HWY_INLINE Vector& operator[](int index) { return all[index]; }
  HWY_INLINE Vector operator[](int index) const { return all[index]; }

  Vector all[kCount];
};

template <class Form>
using Points = Vectors<Form::kFields>;
template <class Form>
using Sums = Vectors<Form::kValues + 1>;

/// `space` is the exponent that equal points would have.
template <class Form>
HWY_INLINE Vector weight_between(const Points<Form>& a, const Points<Form>& b, Vector space,
                                 Vector range_factor) {
  Vector sum = Form::kIsKeyed || Form::kIsL1 ? hn::Zero(Floats()) : space;
  for (int i = Form::kFirstKey; i < Form::kFields; ++i) {
    const Vector difference = hn::Sub(b[i], a[i]);
    if constexpr (Form::kIsL1) {
      sum = i == Form::kFirstKey ? hn::Abs(difference) : hn::Add(sum, hn::Abs(difference));
    } else {
      sum = Form::kIsKeyed ? hn::MulAdd(difference, difference, sum)
                           : hn::NegMulAdd(difference, difference, sum);
    }
  }
  if constexpr (Form::kIsKeyed) {
    const Vector squared =
        hn::IfThenElseZero(hn::Eq(sum, sum), Form::kIsL1 ? hn::Mul(sum, sum) : sum);
    return power_of_two(hn::MulAdd(squared, range_factor, space));
  }
  return power_of_two(Form::kIsL1 ? hn::NegMulAdd(sum, sum, space) : sum);
}

/// Adds a neighbour to the sums of a centre.
template <class Form>
HWY_INLINE void add_tap(Sums<Form>& sums, const Points<Form>& centre, const Points<Form>& neighbour,
                        Vector weight) {
  constexpr int kLast = Form::kValues;
  if constexpr (Form::kIsKeyed) {
    for (int i = 0; i <= kLast; ++i) sums[i] = hn::MulAdd(weight, neighbour[i], sums[i]);
  } else {
    for (int i = 0; i < kLast; ++i)
      sums[i] = hn::MulAdd(weight, hn::Sub(neighbour[i], centre[i]), sums[i]);
    sums[kLast] = hn::Add(sums[kLast], weight);
  }
}

/// `carry`, in each lane.
template <int kCount>
HWY_INLINE void end_run(Vectors<kCount>& totals, Vectors<kCount>& runs) {
  for (int i = 0; i < kCount; ++i) {
    const Vector sum = hn::Add(totals[i], runs[i]);
    runs[i] = hn::Sub(runs[i], hn::Sub(sum, totals[i]));
    totals[i] = sum;
  }
}

template <class Form>
void gather(const Sweep& given, float* sums) {
  const auto [rows, pitch, count, radius, reaches, space, range_factor] = given;
  for (std::ptrdiff_t x = 0; x < count; x += kLanes) {
    const auto centre = Points<Form>::load(rows[0] + x, pitch);
    auto totals = Sums<Form>::zeros();
    auto runs = Sums<Form>::zeros();
    Vector seen = hn::Zero(Floats());
    int run_taps = 0;
    for (int dy = -radius; dy <= radius; ++dy) {
      const float* row = rows[dy] + x;
      const float* exponents = space + std::ptrdiff_t{std::abs(dy)} * (2 * radius + 1);
      const int reach = reaches[std::abs(dy)];
      for (int first = -reach; first <= reach; first += kBilateralRunTaps) {
        const int end = std::min(first + kBilateralRunTaps, reach + 1);
        for (std::ptrdiff_t dx = first; dx < end; ++dx) {
          const auto point = Points<Form>::load(row + dx, pitch);
          add_tap<Form>(
              runs, centre, point,
              weight_between<Form>(centre, point, splat(exponents[dx]), splat(range_factor)));
          if constexpr (Form::kIsKeyed) seen = hn::Or(seen, point[Form::kValues]);
        }
        run_taps += end - first;
        if (run_taps < kBilateralRunTaps) continue;
        end_run(totals, runs);
        run_taps = 0;
      }
    }
    end_run(totals, runs);
    if constexpr (Form::kIsKeyed)
      totals[Form::kValues] = hn::MulAdd(seen, splat(0x1p-80F), totals[Form::kValues]);
    totals.store(sums + x, pitch);
  }
}

/// The centres are read unaligned, once for a column of the window, so that the sums which change
/// at each tap are aligned.
template <class Form>
void pair(const Sweep& given, int first_dy, int last_dy) {
  constexpr int kLast = Form::kValues;
  const auto [rows, pitch, count, radius, reaches, space, range_factor] = given;
  const std::ptrdiff_t to_sums = Form::kFields * std::ptrdiff_t{pitch};
  for (int dx = 0; dx <= radius; ++dx) {
    const float* exponents = space + std::ptrdiff_t{dx} * (2 * radius + 1);
    const std::ptrdiff_t first = std::max(first_dy, dx == 0 ? 1 : -reaches[dx]);
    const std::ptrdiff_t last = std::min(last_dy, reaches[dx]);
    if (first > last) continue;
    float* const centres = rows[0] - dx;
    for (std::ptrdiff_t x = 0; x < count + dx; x += kLanes) {
      const auto centre = Points<Form>::load(centres + x, pitch);
      auto own = Sums<Form>::zeros();
      for (std::ptrdiff_t dy = first; dy <= last; ++dy) {
        float* const other = rows[dy] + x;
        const auto point = Points<Form>::load(other, pitch);
        const Vector weight = weight_between<Form>(centre, point, splat(exponents[dy]), splat(0));
        add_tap<Form>(own, centre, point, weight);
        auto theirs = Sums<Form>::load(other + to_sums, pitch);
        for (int i = 0; i < kLast; ++i)
          theirs[i] = hn::NegMulAdd(weight, hn::Sub(point[i], centre[i]), theirs[i]);
        theirs[kLast] = hn::Add(theirs[kLast], weight);
        theirs.store(other + to_sums, pitch);
      }
      const auto earlier = Sums<Form>::load(centres + x + to_sums, pitch);
      for (int i = 0; i <= kLast; ++i) own[i] = hn::Add(own[i], earlier[i]);
      own.store(centres + x + to_sums, pitch);
    }
  }
}

}  // namespace pixkern::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
