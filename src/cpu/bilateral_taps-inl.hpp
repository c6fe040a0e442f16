// The bilateral filter's loops over taps. Lanes are adjacent pixels. The multipliers limit the
// speed, and for grey spend half their time on exponentials. Highway includes this once for each
// instruction set.
#include <algorithm>
#include <cstdlib>

#include "core/bilateral_exact.hpp"
#include "cpu/bilateral_kernels.hpp"
#include "cpu/wide_floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixkern::cpu::HWY_NAMESPACE {

/// A stretch of kCount planes.
template <class Floats, int kCount>
struct Stack {
  static HWY_INLINE Stack zeros() {
    Stack result;
    for (Floats& plane : result.planes) plane = Floats::splat(0);
    return result;
  }

  static HWY_INLINE Stack load(const float* from, std::ptrdiff_t pitch) {
    Stack result;
    for (int i = 0; i < kCount; ++i) result.planes[i] = Floats::load(from + i * pitch);
    return result;
  }

  HWY_INLINE void store(float* to, std::ptrdiff_t pitch) const {
    for (int i = 0; i < kCount; ++i) planes[i].store(to + i * pitch);
  }

  HWY_INLINE Floats& operator[](int index) { return planes[index]; }
  HWY_INLINE const Floats& operator[](int index) const { return planes[index]; }

  Floats planes[kCount];
};

/// The loops over the window for one stretch of kVectors at column `x`.
template <class Form, int kVectors, bool kIsCoarse = false>
class Taps {
 public:
  using Floats = Wide<kVectors>;

  static HWY_INLINE void gather(const Sweep& sweep, std::ptrdiff_t x, float* sums) {
    const auto centre = Points::load(sweep.rows[0] + x, sweep.pitch);
    auto totals = Sums::zeros();
    auto runs = Sums::zeros();
    Floats present = Floats::splat(0);  // NOLINT(misc-const-correctness): keyed forms add to it.
    int run_taps = 0;
    for (int dy = -sweep.radius; dy <= sweep.radius; ++dy) {
      const float* const row = sweep.rows[dy] + x;
      const float* const space = sweep.space_along(std::abs(dy));
      const int reach = sweep.reaches[std::abs(dy)];
      for (int first = -reach; first <= reach; first += kBilateralRunTaps) {
        const int end = std::min(first + kBilateralRunTaps, reach + 1);
        for (std::ptrdiff_t dx = first; dx < end; ++dx) {
          const auto point = Points::load(row + dx, sweep.pitch);
          add_tap(runs, centre, point,
                  weight_between(centre, point, space[dx], sweep.range_factor));
          if constexpr (kIsKeyed<Form>) present = present + point[kLast];
        }
        run_taps += end - first;
        if (run_taps < kBilateralRunTaps) continue;
        end_run(totals, runs);
        run_taps = 0;
      }
    }
    end_run(totals, runs);
    if constexpr (kIsKeyed<Form>)
      totals[kLast] = totals[kLast].plus_product(present, Floats::splat(kTraceOfPresence));
    totals.store(sums + x, sweep.pitch);
  }

  /// The stretch is that of the neighbours, whose sums change at each tap and so are best aligned.
  /// Each column of the window then has its own centres, further left.
  static HWY_INLINE void pair(const Sweep& sweep, std::ptrdiff_t x, int first_dy, int last_dy) {
    const std::ptrdiff_t pitch = sweep.pitch;
    const std::ptrdiff_t to_sums = Form::kFields * pitch;
    for (int dx = 0; dx <= sweep.radius; ++dx) {
      float* const centres = sweep.rows[0] + x - dx;
      const auto centre = Points::load(centres, pitch);
      const float* const space = sweep.space_along(dx);
      const int reach = sweep.reaches[dx];
      const int last = std::min(last_dy, reach);
      auto own = Sums::zeros();
      for (std::ptrdiff_t dy = std::max(first_dy, dx == 0 ? 1 : -reach); dy <= last; ++dy) {
        float* const others = sweep.rows[dy] + x;
        const auto point = Points::load(others, pitch);
        const Floats weight = weight_between(centre, point, space[dy], -1);
        add_tap(own, centre, point, weight);
        update(others + to_sums, pitch, [&](int i, const Floats& sum) HWY_ATTR {
          return i < kLast ? sum.minus_product(weight, point[i] - centre[i]) : sum + weight;
        });
      }
      update(centres + to_sums, pitch,
             [&](int i, const Floats& sum) HWY_ATTR { return sum + own[i]; });
    }
  }

 private:
  /// The place of the weights among the sums.
  static constexpr int kLast = Form::kValues;
  using Points = Stack<Floats, Form::kFields>;
  using Sums = Stack<Floats, kLast + 1>;

  template <class Change>
  static HWY_INLINE void update(float* sums, std::ptrdiff_t pitch, Change change) {
    for (int i = 0; i <= kLast; ++i, sums += pitch) change(i, Floats::load(sums)).store(sums);
  }

  /// `space` is the exponent that equal points would have. This and `add_tap` are those of
  /// cuda/bilateral_weight.cuh, in vectors.
  static HWY_INLINE Floats weight_between(const Points& a, const Points& b, float space,
                                          float range_factor) {
    constexpr int kFirst = Form::kFirstKey;
    const Floats start = Floats::splat(space);
    if constexpr (kIsPlain<Form> && !Form::kIsL1) {
      Floats exponent = start;
      for (int i = kFirst; i < Form::kFields; ++i)
        exponent = exponent.minus_product(b[i] - a[i], b[i] - a[i]);
      return exponent.template power_of_two<kIsCoarse>();
    }
    const Floats first = b[kFirst] - a[kFirst];
    Floats sum = Form::kIsL1 ? first.magnitude() : first * first;
    for (int i = kFirst + 1; i < Form::kFields; ++i) {
      const Floats gap = b[i] - a[i];
      sum = Form::kIsL1 ? sum + gap.magnitude() : sum.plus_product(gap, gap);
    }
    if constexpr (kIsPlain<Form>)
      return start.minus_product(sum, sum).template power_of_two<kIsCoarse>();
    const Floats squared = (Form::kIsL1 ? sum * sum : sum).nan_as_zero();
    return start.plus_product(squared, Floats::splat(range_factor))
        .template power_of_two<kIsCoarse>();
  }

  /// Adds a neighbour to the sums of a centre.
  static HWY_INLINE void add_tap(Sums& sums, const Points& centre, const Points& neighbour,
                                 const Floats& weight) {
    if constexpr (kIsKeyed<Form>) {
      for (int i = 0; i <= kLast; ++i) sums[i] = sums[i].plus_product(weight, neighbour[i]);
    } else {
      for (int i = 0; i < kLast; ++i)
        sums[i] = sums[i].plus_product(weight, neighbour[i] - centre[i]);
      sums[kLast] = sums[kLast] + weight;
    }
  }

  /// `carry`, in each lane.
  static HWY_INLINE void end_run(Sums& totals, Sums& runs) {
    for (int i = 0; i <= kLast; ++i) {
      const Floats sum = totals[i] + runs[i];
      runs[i] = runs[i] - (sum - totals[i]);
      totals[i] = sum;
    }
  }
};

/// As many as the registers hold.
template <class Form>
constexpr int kVectors = (HWY_TARGET <= HWY_AVX3 ? 2 : 1) * (Form::kFields == 1 ? 2 : 1);

/// Calls `step` with the Taps and the column of each stretch. The last ones are single vectors.
template <class Form, bool kIsCoarse, class Step>
HWY_INLINE void for_each_stretch(int count, Step step) {
  [[maybe_unused]] const NoDenormals no_denormals;
  constexpr std::ptrdiff_t kLanes = Wide<1>::kFloats;
  std::ptrdiff_t x = 0;
  for (; x + (kVectors<Form> - 1) * kLanes < count; x += kVectors<Form> * kLanes)
    step(Taps<Form, kVectors<Form>, kIsCoarse>(), x);
  for (; kVectors<Form> > 1 && x < count; x += kLanes) step(Taps<Form, 1, kIsCoarse>(), x);
}

// These take a copy of the sweep, which the compiler then knows that no store changes.

template <class Form>
HWY_FLATTEN void gather(const Sweep sweep, float* sums) {
  for_each_stretch<Form, false>(
      sweep.count, [&](auto taps, std::ptrdiff_t x) HWY_ATTR { taps.gather(sweep, x, sums); });
}

template <class Form, bool kIsCoarse>
HWY_FLATTEN void pair(const Sweep sweep, int first_dy, int last_dy) {
  for_each_stretch<Form, kIsCoarse>(sweep.count + sweep.radius,
                                    [&](auto taps, std::ptrdiff_t x)
                                        HWY_ATTR { taps.pair(sweep, x, first_dy, last_dy); });
}

}  // namespace pixkern::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
