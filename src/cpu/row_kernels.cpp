// Lanes are 32-bit sums of adjacent samples. Their inputs are pairs of 16-bit samples from two
// rows, so that one multiply-add instruction (pmaddwd on x86) takes two taps a lane, and each load
// feeds two output rows. The multipliers limit the speed.
#include "cpu/row_kernels.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/row_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixkern::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::ScalableTag<std::int32_t>;
using Vector = hn::Vec<Words>;
constexpr Words kWords;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kWords));

// Two rows of this many sums, and their operands, fit in sixteen registers.
constexpr int kVectors = 6;
constexpr int kBlock = kVectors * kLanes;

/// Adds up both halves' products in each lane.
class PairSum {
 public:
#if HWY_TARGET == HWY_SCALAR
  HWY_INLINE void add(Vector samples, Vector taps) {
    const auto low = [](Vector pair) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(pair)); };
    first_ += low(samples) * low(taps);
    second_ += hn::ShiftRight<16>(samples) * hn::ShiftRight<16>(taps);
  }
  HWY_INLINE Vector total() const { return first_ + second_; }
#else
  HWY_INLINE void add(Vector samples, Vector taps) {
#if HWY_COMPILER_GCC_ACTUAL && HWY_TARGET == HWY_AVX3_DL
    // VNNI fuses the addition. Highway 1.0.3 detects it, but does not enable its intrinsics.
    asm("vpdpwssd %2, %1, %0" : "+v"(first_.raw) : "v"(samples.raw), "v"(taps.raw));
#else
    const hn::Repartition<std::int16_t, Words> halves;
    first_ = hn::ReorderWidenMulAccumulate(kWords, hn::BitCast(halves, samples),
                                           hn::BitCast(halves, taps), first_, second_);
#endif
  }
  HWY_INLINE Vector total() const { return hn::RearrangeToOddPlusEven(first_, second_); }
#endif

  HWY_INLINE PairSum() : first_(hn::Zero(kWords)), second_(hn::Zero(kWords)) {}

 private:
  Vector first_;
  Vector second_;
};

/// Left to itself, GCC loads the samples again for each of their products, and the loads set the
/// pace.
HWY_INLINE Vector load_once(const Pair* from) {
  Vector samples = hn::LoadU(kWords, from);  // NOLINT(misc-const-correctness)
#if HWY_COMPILER_GCC_ACTUAL && HWY_TARGET <= HWY_SSSE3
  asm("" : "+v"(samples.raw));
#endif
  return samples;
}

void make_pairs(const std::uint8_t* upper, const std::uint8_t* lower, int count, Pair* pairs) {
  const hn::Rebind<std::uint8_t, Words> bytes;
  for (int x = 0; x < count; x += kLanes) {
    const Vector low = hn::PromoteTo(kWords, hn::LoadU(bytes, upper + x));
    const Vector high = hn::PromoteTo(kWords, hn::LoadU(bytes, lower + x));
    hn::StoreU(hn::Or(low, hn::ShiftLeft<16>(high)), kWords, pairs + x);
  }
}

void sum_products(std::span<const PairProduct> products, int count, std::int32_t* upper,
                  std::int32_t* lower) {
  for (std::ptrdiff_t x = 0; x < count; x += kBlock) {
    PairSum upper_sums[kVectors];
    PairSum lower_sums[kVectors];
    for (const PairProduct& product : products) {
      const Vector upper_taps = hn::Set(kWords, product.upper_taps);
      const Vector lower_taps = hn::Set(kWords, product.lower_taps);
      for (std::ptrdiff_t i = 0; i < kVectors; ++i) {
        const Vector samples = load_once(product.samples + x + i * kLanes);
        upper_sums[i].add(samples, upper_taps);
        lower_sums[i].add(samples, lower_taps);
      }
    }
    for (std::ptrdiff_t i = 0; i < kVectors; ++i) {
      hn::StoreU(upper_sums[i].total(), kWords, upper + x + i * kLanes);
      hn::StoreU(lower_sums[i].total(), kWords, lower + x + i * kLanes);
    }
  }
}

void filter_row(const std::int32_t* sums, std::span<const std::int32_t> taps, int spacing,
                int count, std::int32_t* out) {
  for (std::ptrdiff_t x = 0; x < count; x += kBlock) {
    Vector totals[kVectors];
    for (Vector& total : totals) total = hn::Zero(kWords);
    const std::int32_t* window = sums + x;
    for (const std::int32_t tap : taps) {
      const Vector factor = hn::Set(kWords, tap);
      for (std::ptrdiff_t i = 0; i < kVectors; ++i) {
        totals[i] = hn::Add(totals[i], hn::Mul(hn::LoadU(kWords, window + i * kLanes), factor));
      }
      window += spacing;
    }
    for (std::ptrdiff_t i = 0; i < kVectors; ++i)
      hn::StoreU(totals[i], kWords, out + x + i * kLanes);
  }
}

/// Divider::of_magnitude in each lane.
HWY_INLINE Vector divide_magnitudes(Vector magnitudes, const Divider<std::int32_t>& divider) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(kWords, divider.of_magnitude(hn::GetLane(magnitudes)));
#else
  const hn::RebindToUnsigned<Words> narrow;
  const auto biased = hn::BitCast(narrow, hn::Add(magnitudes, hn::Set(kWords, divider.bias)));
  const auto multiplier = hn::Set(narrow, divider.multiplier);
  const auto even = hn::BitCast(narrow, hn::MulEven(biased, multiplier));
  const auto odd = hn::BitCast(narrow, hn::MulEven(hn::Shuffle2301(biased), multiplier));
  const auto high = hn::OddEven(odd, hn::Shuffle2301(even));
  return hn::BitCast(kWords, hn::ShiftRightSame(high, divider.shift));
#endif
}

template <class Pixel>
HWY_INLINE void finish_vector(const std::int32_t* from, const Divider<std::int32_t>& divider,
                              Pixel* to) {
  const hn::Rebind<std::int16_t, Words> shorts;
  const Vector sums = hn::LoadU(kWords, from);
  if constexpr (kLowest<Pixel> == 0) {
    const hn::Rebind<Pixel, Words> pixels;
    const Vector quotients = divide_magnitudes(hn::Max(sums, hn::Zero(kWords)), divider);
    // By way of int16, since Highway 1.0.3 fails to saturate large words straight to bytes.
    hn::StoreU(hn::DemoteTo(pixels, hn::DemoteTo(shorts, quotients)), pixels, to);
  } else {
    const Vector quotients = divide_magnitudes(hn::Abs(sums), divider);
    const auto negative = hn::Lt(sums, hn::Zero(kWords));
    hn::StoreU(hn::DemoteTo(shorts, hn::IfThenElse(negative, hn::Neg(quotients), quotients)),
               shorts, to);
  }
}

template <class Pixel>
void finish(const std::int32_t* sums, int count, Divider<std::int32_t> divider, Pixel* out) {
  int x = 0;
  for (; x + kLanes <= count; x += kLanes) finish_vector(sums + x, divider, out + x);
  if (x == count) return;
  std::array<Pixel, kLanes> tail{};
  finish_vector(sums + x, divider, tail.data());
  std::copy_n(tail.begin(), count - x, out + x);
}

const RowKernels* kernels() {
  static const RowKernels table = {hwy::TargetName(HWY_TARGET),
                                   kBlock,
                                   make_pairs,
                                   sum_products,
                                   filter_row,
                                   finish<std::uint8_t>,
                                   finish<std::int16_t>};
  return &table;
}

}  // namespace
}  // namespace pixkern::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixkern::cpu {

HWY_EXPORT(kernels);

const RowKernels& row_kernels() { return *HWY_DYNAMIC_DISPATCH(kernels)(); }

}  // namespace pixkern::cpu
#endif
