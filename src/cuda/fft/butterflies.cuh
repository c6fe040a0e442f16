// Transforms of up to 32 points in one thread's registers, and the factors that join them into
// longer ones.
#pragma once

#include <cuda_runtime.h>

#include <utility>

#include "core/complex.hpp"

namespace pixkern::cuda::fft {

/// The points that a thread holds.
inline constexpr int kPoints = 32;

enum class Way { forward, inverse };

/// exp(-2 pi i k / n), when compiling.
constexpr Complex<double> root_of_unity(int k, int n) {
  constexpr double kPi = 3.14159265358979323846;
  const int quarters = (4 * k + n / 2) / n;
  const double angle = 2 * kPi * (k - quarters * 0.25 * n) / n;
  double cosine = 1;
  double sine = 1;
  for (int order = 20; order > 0; order -= 2) {
    cosine = 1 - cosine * angle * angle / (order * (order - 1));
    sine = 1 - sine * angle * angle / (order * (order + 1));
  }
  Complex<double> root = {cosine, -sine * angle};
  for (int turn = 0; turn < quarters; ++turn) root = {root.im, -root.re};
  return root;
}

/// exp(-+2 pi i a b / kLength), for each a and b.
template <Way kWay, class Real, int kLength, int kRows>
struct Twiddles {
  static constexpr int kColumns = kLength / kRows;

  constexpr Twiddles() {
    for (int a = 0; a < kRows; ++a) {
      for (int b = 0; b < kColumns; ++b) {
        const auto [re, im] = root_of_unity(a * b, kLength);
        at[a][b] = {static_cast<Real>(re), static_cast<Real>(kWay == Way::forward ? im : -im)};
      }
    }
  }

  /// Takes a thread's points for an array [...][kRows], with a along the last axis.
  __device__ __forceinline__ void apply(Complex<Real> (&points)[kPoints], int b) const {
#pragma unroll
    for (int i = 0; i < kPoints; ++i) {
      if (i % kRows > 0) points[i] = points[i] * at[i % kRows][b];
    }
  }

  Complex<Real> at[kRows][kColumns] = {};
};

/// Each way has its own. The compiler would keep shared ones for the way back, and spill points.
template <Way kWay, class Real, int kLength, int kRows = kPoints>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): it takes a template's enumerator for one.
__device__ constexpr Twiddles<kWay, Real, kLength, kRows> kTwiddles;

template <int kIndex, int kLength>
struct Root {
  static constexpr double kCosine = root_of_unity(kIndex, kLength).re;
  static constexpr double kSine = root_of_unity(kIndex, kLength).im;
};

/// a, b = a + w b, a - w b. Factoring the larger part out of w leaves six multiply-adds.
template <Way kWay, int kIndex, int kLength, class Real>
__device__ __forceinline__ void butterfly(Complex<Real>& a, Complex<Real>& b) {
  constexpr double kCosine = Root<kIndex, kLength>::kCosine;
  constexpr double kSine = (kWay == Way::forward ? 1 : -1) * Root<kIndex, kLength>::kSine;
  constexpr bool kIsTurned = kSine * kSine > kCosine * kCosine;
  constexpr auto kScale = static_cast<Real>(kIsTurned ? kSine : kCosine);
  constexpr auto kSlope = static_cast<Real>(kIsTurned ? -kCosine / kSine : kSine / kCosine);
  Complex<Real> c = kIsTurned ? Complex<Real>{-b.im, b.re} : b;
  if constexpr (kSlope != 0) c = {fma(-kSlope, c.im, c.re), fma(kSlope, c.re, c.im)};
  b = {a.re - kScale * c.re, a.im - kScale * c.im};
  a = {a.re + kScale * c.re, a.im + kScale * c.im};
}

template <Way kWay, class Real, int... kIndices>
__device__ __forceinline__ void join_halves(Complex<Real>* points,
                                            std::integer_sequence<int, kIndices...> /*half*/) {
  constexpr int kHalf = sizeof...(kIndices);
  (butterfly<kWay, kIndices, 2 * kHalf>(points[kIndices], points[kHalf + kIndices]), ...);
}

/// Radix 2, decimated in time.
template <Way kWay, int kLength, int kStride, class Real>
__device__ __forceinline__ void transform_into(const Complex<Real>* from, Complex<Real>* to) {
  if constexpr (kLength == 1) {
    *to = *from;
  } else {
    transform_into<kWay, kLength / 2, 2 * kStride>(from, to);
    transform_into<kWay, kLength / 2, 2 * kStride>(from + kStride, to + kLength / 2);
    join_halves<kWay>(to, std::make_integer_sequence<int, kLength / 2>());
  }
}

/// Takes a thread's points for an array [...][kLength][kStride], and transforms it along the middle
/// axis, unscaled.
template <Way kWay, int kLength = kPoints, int kStride = 1, class Real>
__device__ __forceinline__ void transform(Complex<Real> (&points)[kPoints]) {
#pragma unroll
  for (int line = 0; line < kPoints / kLength; ++line) {
    Complex<Real>* first = points + line / kStride * kLength * kStride + line % kStride;
    Complex<Real> spectrum[kLength];
    transform_into<kWay, kLength, kStride>(first, spectrum);
#pragma unroll
    for (int i = 0; i < kLength; ++i) first[i * kStride] = spectrum[i];
  }
}

/// Between a thread's points and memory.
template <class Real, class Stride>
__device__ __forceinline__ void read(Complex<Real>* points, const Complex<Real>* from,
                                     Stride stride) {
#pragma unroll
  for (int i = 0; i < kPoints; ++i) points[i] = from[i * stride];
}

template <class Real, class Stride>
__device__ __forceinline__ void write(const Complex<Real>* points, Complex<Real>* to,
                                      Stride stride) {
#pragma unroll
  for (int i = 0; i < kPoints; ++i) to[i * stride] = points[i];
}

template <class Real, class Stride>
__device__ __forceinline__ void multiply(Complex<Real> (&points)[kPoints],
                                         const Complex<Real>* factors, Stride stride) {
#pragma unroll
  for (int i = 0; i < kPoints; ++i) points[i] = points[i] * factors[i * stride];
}

}  // namespace pixkern::cuda::fft
