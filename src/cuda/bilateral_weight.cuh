// The weight between two points, and what it adds to a pixel's sums. The CPU has the same in
// vectors, in bilateral_taps-inl.hpp.
#pragma once

#include "core/bilateral_point.hpp"
#include "cuda/ptx.cuh"

namespace pixkern::cuda {

template <class Form>
using Point = Channels<Form::kFields>;
template <class Form>
using Sums = Channels<Form::kValues + 1>;

/// For 8-bit colour. The last field has the values as the bytes of one word, on which two
/// instructions find a distance.
template <bool kL1>
struct PackedForm : ByteForm<3> {
  static constexpr bool kIsL1 = kL1;

  /// Three bytes fit in a float's fraction, whose last bit is worth 2^-149.
  __device__ static Channels<kFields> encode_present(const Encoding& /*encoding*/,
                                                     const Channels<kValues>& samples) {
    const auto [red, green, blue] = samples.all;
    return {red, green, blue, red * 0x1p-149F + green * 0x1p-141F + blue * 0x1p-133F};
  }

  __device__ static Channels<kFields> encode(const Encoding& encoding,
                                             const Channels<kValues>& samples,
                                             const Channels<kKeys>& /*guide*/) {
    return encode_present(encoding, samples);
  }
};

/// `space` is the exponent that equal points would have.
template <class Form>
__device__ float weight_between(const Point<Form>& a, const Point<Form>& b, float space,
                                float range_factor) {
  if constexpr (Form::kKind == PointKind::bytes) {
    const unsigned first = __float_as_uint(a[Form::kValues]);
    const unsigned second = __float_as_uint(b[Form::kValues]);
    const unsigned gaps = __vabsdiffu4(first, second);
    const auto sum =
        static_cast<float>(Form::kIsL1 ? __vsadu4(first, second) : __dp4a(gaps, gaps, 0U));
    return power_of_two(space + range_factor * (Form::kIsL1 ? sum * sum : sum));
  } else {
    const auto gap = [&](int key) { return b[Form::kFirstKey + key] - a[Form::kFirstKey + key]; };
    if constexpr (kIsPlain<Form> && !Form::kIsL1) {
#pragma unroll
      for (int key = 0; key < Form::kKeys; ++key) space -= gap(key) * gap(key);
      return power_of_two(space);
    }
    const auto term = [&](int key) { return Form::kIsL1 ? fabsf(gap(key)) : gap(key) * gap(key); };
    float sum = term(0);
#pragma unroll
    for (int key = 1; key < Form::kKeys; ++key) sum += term(key);
    return power_of_two(kIsPlain<Form>
                            ? space - sum * sum
                            : space + range_factor * fmaxf(Form::kIsL1 ? sum * sum : sum, 0));
  }
}

/// Adds a neighbour to the sums of a centre.
template <class Form>
__device__ void add_tap(Sums<Form>& sums, const Point<Form>& centre, const Point<Form>& neighbour,
                        float weight) {
#pragma unroll
  for (int i = 0; i < Form::kValues; ++i)
    sums[i] += weight * (kIsPlain<Form> ? neighbour[i] - centre[i] : neighbour[i]);
  sums[Form::kValues] += kIsKeyed<Form> ? weight * neighbour[Form::kValues] : weight;
}

template <class Form>
__device__ Sums<Form> sums_of_centre(const Point<Form>& centre) {
  Sums<Form> sums;
#pragma unroll
  for (int i = 0; i < Form::kValues; ++i) sums[i] = kIsPlain<Form> ? 0 : centre[i];
  sums[Form::kValues] = 1;
  return sums;
}

/// Adds each of two points to the other's sums.
template <class Form>
__device__ void add_pair(const Point<Form>& a, const Point<Form>& b, float weight, Sums<Form>& of_a,
                         Sums<Form>& of_b) {
  add_tap<Form>(of_a, a, b, weight);
  // The compiler would not see that the two differences are one.
#pragma unroll
  for (int i = 0; i < Form::kValues; ++i)
    of_b[i] += weight * (kIsPlain<Form> ? -(b[i] - a[i]) : a[i]);
  of_b[Form::kValues] += weight;
}

/// Calls `use` with the fastest form that holds the job.
template <class Use>
auto with_fastest_form(const Bilateral& job, Use use) {
  if (!has_byte_form(job) || job.values() != 3) return with_form(job, use);
  return job.is_l1 ? use(PackedForm<true>()) : use(PackedForm<false>());
}

}  // namespace pixkern::cuda
