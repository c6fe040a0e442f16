// What the host compiler and nvcc both compile.
#pragma once

#include <cmath>

#ifdef __CUDACC__
#define PIXKERN_PORTABLE __host__ __device__ __forceinline__
#define PIXKERN_PORTABLE_RARE __host__ __device__ __noinline__
#else
#define PIXKERN_PORTABLE inline
#define PIXKERN_PORTABLE_RARE
#endif

#ifdef __CUDA_ARCH__
#define PIXKERN_UNROLL _Pragma("unroll")
#else
#define PIXKERN_UNROLL
#endif

// Lets a portable template call a lambda that exists on one side only.
#ifdef __NVCC__
#define PIXKERN_CALLS_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define PIXKERN_CALLS_EITHER_SIDE
#endif

namespace pixkern {

template <class Integer>
PIXKERN_PORTABLE constexpr Integer divide_up(Integer value, Integer divisor) {
  return (value + divisor - 1) / divisor;
}

template <class Integer>
PIXKERN_PORTABLE constexpr Integer round_up(Integer value, Integer multiple) {
  return divide_up(value, multiple) * multiple;
}

/// Within a unit of the last place, for normal floats up to 2^126.
PIXKERN_PORTABLE float reciprocal(float value) {
#ifdef __CUDA_ARCH__
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return 1 / value;
#endif
}

/// A NaN becomes the bound. Each is one instruction on either side.
template <class Real>
PIXKERN_PORTABLE Real at_least(Real value, Real bound) {
#ifdef __CUDA_ARCH__
  return fmax(value, bound);
#else
  return value > bound ? value : bound;
#endif
}

template <class Real>
PIXKERN_PORTABLE Real at_most(Real value, Real bound) {
#ifdef __CUDA_ARCH__
  return fmin(value, bound);
#else
  return value < bound ? value : bound;
#endif
}

/// nvcc would widen the factors first, and take three instructions.
template <class Wide>
PIXKERN_PORTABLE Wide add_product(Wide sum, int a, int b) {
#ifdef __CUDA_ARCH__
  asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
  return sum;
#else
  return sum + static_cast<Wide>(a) * b;
#endif
}

/// Within two units of the last place. A float must be 0 or normal.
template <class Real>
PIXKERN_PORTABLE Real inverse_root(Real value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof value == 4) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
  } else {
    return rsqrt(value);
  }
#else
  return 1 / std::sqrt(value);
#endif
}

}  // namespace pixkern
