// The last step of an integer filter, for every back end: one division, one saturation.
#pragma once

#include <cstdint>
#include <limits>

#include <pixkern/filter.hpp>

#include "core/portable.hpp"

namespace pixkern {

template <class Pixel>
inline constexpr auto kLowest = std::numeric_limits<Pixel>::lowest();
template <class Pixel>
inline constexpr auto kHighest = std::numeric_limits<Pixel>::max();

template <class Pixel, class Sum>
PIXKERN_PORTABLE Pixel saturate(Sum value) {
  if (value < kLowest<Pixel>) return kLowest<Pixel>;
  return value > kHighest<Pixel> ? kHighest<Pixel> : static_cast<Pixel>(value);
}

/// Divides magnitudes by a positive scale, rounding them as asked.
template <class Sum>
struct Divider {
  Divider(std::int64_t divisor, Rounding rounding)
      : scale(divisor), bias(rounding == Rounding::nearest ? divisor / 2 : 0) {}

  PIXKERN_PORTABLE Sum of_magnitude(Sum magnitude) const { return (magnitude + bias) / scale; }

  Sum scale;
  Sum bias;
};

/// The same by a multiplication and a shift.
///
/// Let 2^(l-1) < d <= 2^l, and m = ceil(2^(31+l) / d), which is below 2^32. Then m * d exceeds
/// 2^(31+l) by less than 2^l, so for n < 2^31 the value n * m / 2^(31+l) exceeds n / d by less than
/// 1 / d: too little to reach the next integer.
template <>
struct Divider<std::int32_t> {
  /// Whether that proof covers every sum of magnitude up to `largest_sum`.
  static bool covers(std::int64_t largest_sum, std::int64_t divisor) {
    return largest_sum + divisor <= kHighest<std::int32_t>;
  }

  Divider(std::int64_t divisor, Rounding rounding) {
    if (divisor == 1) return;
    while ((std::int64_t{2} << shift) < divisor) ++shift;
    multiplier = static_cast<std::uint32_t>(
        divide_up(std::uint64_t{1} << (32 + shift), static_cast<std::uint64_t>(divisor)));
    bias = static_cast<std::int32_t>(Divider<std::int64_t>(divisor, rounding).bias);
  }

  PIXKERN_PORTABLE std::int32_t of_magnitude(std::int32_t magnitude) const {
    const auto biased = static_cast<std::uint32_t>(magnitude + bias);
#ifdef __CUDA_ARCH__
    return static_cast<std::int32_t>(__umulhi(biased, multiplier) >> shift);
#else
    return static_cast<std::int32_t>(std::uint64_t{biased} * multiplier >> 32 >> shift);
#endif
  }

  // The defaults divide by 1, for which m would be 2^32: (n + 1) * (2^32 - 1) >> 32 is n.
  std::int32_t bias = 1;
  std::uint32_t multiplier = 0xFFFFFFFF;
  int shift = 0;
};

/// sum / scale, rounded and ready to be saturated to Pixel.
template <class Pixel, class Sum>
PIXKERN_PORTABLE Sum divide(Sum sum, const Divider<Sum>& divider) {
  if constexpr (kLowest<Pixel> == 0) {
    return divider.of_magnitude(sum < 0 ? 0 : sum);
  } else {
    const Sum quotient = divider.of_magnitude(sum < 0 ? -sum : sum);
    return sum < 0 ? -quotient : quotient;
  }
}

}  // namespace pixkern
