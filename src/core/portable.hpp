// What the host compiler and nvcc both compile.
#pragma once

#ifdef __CUDACC__
#define PIXKERN_PORTABLE __host__ __device__ __forceinline__
#else
#define PIXKERN_PORTABLE inline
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

/// The remainder in [0, period), for negative values too.
PIXKERN_PORTABLE int modulo(int value, int period) {
  const int remainder = value % period;
  return remainder < 0 ? remainder + period : remainder;
}

}  // namespace pixkern
