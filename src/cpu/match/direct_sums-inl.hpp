// Windows' own sums. The lanes lie in the first-level cache, and take several terms each time that
// they are loaded. Highway includes this once for each instruction set.
#include <hwy/highway.h>

#include <cmath>

#include "cpu/match/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixkern::cpu::HWY_NAMESPACE {

constexpr int kTermsAtOnce = 4;

struct Term {
  double sample;
  double tap;
};

/// Adds `term_of(0, x)` to `term_of(kTerms - 1, x)` to each lane x.
template <bool kIsSubtracted, int kTerms>
HWY_INLINE void add_terms(const DirectOperands& operands, int count, DirectLanes& lanes,
                          auto term_of) {
  double* sums = lanes.sums[operands.channel];
#if HWY_COMPILER_GCC_ACTUAL
#pragma GCC ivdep
#endif
  for (int x = 0; x < count; ++x) {
    DirectSums lane = {lanes.products[x], lanes.squares[x], {sums[x]}};
    HWY_UNROLL(4)
    for (int i = 0; i < kTerms; ++i) {
      auto [sample, tap] = term_of(i, x);
      lane.add(kIsSubtracted, 0, sample, tap);
    }
    lanes.products[x] = lane.products;
    lanes.squares[x] = lane.squares;
    sums[x] = lane.sums[0];
  }
}

template <bool kIsSubtracted>
void add_windows(const DirectOperands& operands, int count, DirectLanes& lanes) {
  const double* pivots = operands.pivots;
  const double* samples[kTermsAtOnce];
  double taps[kTermsAtOnce];
  int waiting = 0;
  const auto term_of = [&](int i, int x) { return Term{samples[i][x] - pivots[x], taps[i]}; };
  const double* tap = operands.taps;
  for (int row = 0; row < operands.rows; ++row) {
    for (int column = 0; column < operands.width; ++column, ++tap) {
      if (std::isnan(*tap)) continue;
      samples[waiting] = operands.samples + row * operands.pitch + column;
      taps[waiting] = *tap - operands.tap_pivot;
      waiting = (waiting + 1) % kTermsAtOnce;
      if (waiting == 0) add_terms<kIsSubtracted, kTermsAtOnce>(operands, count, lanes, term_of);
    }
  }
  for (int i = 0; i < waiting; ++i)
    add_terms<kIsSubtracted, 1>(operands, count, lanes,
                                [&](int /*first*/, int x) { return term_of(i, x); });
}

template <bool kIsSubtracted>
void add_window(const DirectOperands& operands, DirectLanes& lanes) {
  const double pivot = *operands.pivots;
  const double tap_pivot = operands.tap_pivot;
  const std::ptrdiff_t width = operands.width;
  const std::ptrdiff_t pitch = operands.pitch;
  for (int row = 0; row < operands.rows;) {
    const bool takes_several = row + kTermsAtOnce <= operands.rows;
    for (int left = 0; left < width; left += DirectLanes::kCount) {
      const double* samples = operands.samples + row * pitch + left;
      const double* taps = operands.taps + row * width + left;
      const auto term_of = [=](int i, int x) {
        const Term term = {samples[i * pitch + x] - pivot, taps[i * width + x] - tap_pivot};
        const bool is_dropped = std::isnan(term.tap);
        return Term{is_dropped ? 0 : term.sample, is_dropped ? 0 : term.tap};
      };
      const int count = std::min(DirectLanes::kCount, operands.width - left);
      takes_several ? add_terms<kIsSubtracted, kTermsAtOnce>(operands, count, lanes, term_of)
                    : add_terms<kIsSubtracted, 1>(operands, count, lanes, term_of);
    }
    row += takes_several ? kTermsAtOnce : 1;
  }
}

}  // namespace pixkern::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
