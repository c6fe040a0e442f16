// The instructions that CUDA C++ has no name for. Those of compute capability 8.0 are empty below
// it, where the kernels that use them are never chosen.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace pixkern::cuda {

inline constexpr int kWarpSize = 32;

/// A warp's 16x32 matrix of pixels. Lane 4g + t holds bytes 4t to 4t + 3 of: row g, row g + 8, and
/// the second halves of the two.
struct PixelFragment {
  unsigned words[4];
};

/// A warp's 32x8 matrix of signed bytes. Lane 4g + t holds rows 4t to 4t + 3 of column g, and the
/// four that lie 16 rows further.
struct TapFragment {
  unsigned words[2];
};

/// A warp's 16x8 matrix of sums. Lane 4g + t holds columns 2t and 2t + 1 of row g, then of row g + 8.
struct SumFragment {
  int values[4];
};

/// sums += pixels * taps, modulo 2^32.
__device__ inline void multiply_add([[maybe_unused]] SumFragment& sums,
                                    [[maybe_unused]] const PixelFragment& pixels,
                                    [[maybe_unused]] const TapFragment& taps) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sums.values[0]), "+r"(sums.values[1]), "+r"(sums.values[2]), "+r"(sums.values[3])
      : "r"(pixels.words[0]), "r"(pixels.words[1]), "r"(pixels.words[2]), "r"(pixels.words[3]),
        "r"(taps.words[0]), "r"(taps.words[1]));
#endif
}

/// Starts to copy 16 aligned bytes from global to shared memory.
__device__ inline void copy_async([[maybe_unused]] void* to, [[maybe_unused]] const void* from) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from) : "memory");
#endif
}

/// Waits for this thread's copies.
__device__ inline void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// Four pixels as they lie in memory.
template <class Pixel>
struct alignas(4 * sizeof(Pixel)) Quad {
  unsigned words[sizeof(Pixel)];
};

template <class Pixel>
__device__ Quad<Pixel> pack_saturated(int a, int b, int c, int d) {
  Quad<Pixel> quad;
  if constexpr (sizeof(Pixel) == 1) {
    unsigned high = 0;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(high) : "r"(d), "r"(c));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(quad.words[0]) : "r"(b), "r"(a), "r"(high));
  } else {
    asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(quad.words[0]) : "r"(b), "r"(a));
    asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(quad.words[1]) : "r"(d), "r"(c));
  }
  return quad;
}

}  // namespace pixkern::cuda
