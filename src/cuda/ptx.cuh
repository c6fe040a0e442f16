// The instructions that CUDA C++ has no name for. Those of compute capability 8.0 are empty below
// it, where the kernels that use them are never chosen.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include <pixkern/filter.hpp>

namespace pixkern::cuda {

inline constexpr int kWarpSize = 32;
/// The widest load or store.
inline constexpr int kChunkBytes = 16;
/// Of the caches.
inline constexpr int kLineBytes = 128;

__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % kWarpSize); }

/// The shuffle shows the compiler that the lanes agree, so that it can use the uniform registers.
__device__ inline int warp_index() {
  return __shfl_sync(~0U, static_cast<int>(threadIdx.x / kWarpSize), 0);
}

template <class Value>
__device__ Value* from_lane(Value* pointer, int lane) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): shuffles take only numbers.
  return reinterpret_cast<Value*>(
      __shfl_sync(~0U, reinterpret_cast<std::uintptr_t>(pointer), lane));
}

__device__ inline unsigned warp_maximum(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(~0U, value);
#else
  for (int mask = 1; mask < kWarpSize; mask *= 2)
    value = max(value, __shfl_xor_sync(~0U, value, mask));
  return value;
#endif
}

__device__ inline unsigned warp_sum(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(~0U, value);
#else
  for (int mask = 1; mask < kWarpSize; mask *= 2) value += __shfl_xor_sync(~0U, value, mask);
  return value;
#endif
}

/// The sum over this lane and those before it, of words or doubles.
template <class Value>
__device__ Value warp_prefix(Value value) {
#pragma unroll
  for (int distance = 1; distance < kWarpSize; distance *= 2) {
    // The shuffle itself tells which lanes have a source.
    if constexpr (std::is_integral_v<Value>) {
      asm volatile(
          "{ .reg .pred has; .reg .b32 earlier; shfl.sync.up.b32 earlier|has, %0, %1, 0, -1;"
          "@has add.s32 %0, %0, earlier; }"
          : "+r"(value)
          : "r"(distance));
    } else {
      asm volatile(
          "{ .reg .pred has; .reg .b32 low, high; .reg .f64 earlier; mov.b64 {low, high}, %0;"
          "shfl.sync.up.b32 low, low, %1, 0, -1; shfl.sync.up.b32 high|has, high, %1, 0, -1;"
          "mov.b64 earlier, {low, high}; @has add.f64 %0, %0, earlier; }"
          : "+d"(value)
          : "r"(distance));
    }
  }
  return value;
}

/// A warp's matrix of pixels, 16 by kDepth (16 or 32). For each 16 columns, lane 4g + t holds bytes
/// 4t to 4t + 3 of row g, then of row g + 8.
template <int kDepth>
struct PixelFragment {
  unsigned words[kDepth / 8];
};

/// A warp's matrix of signed bytes, kDepth by 8. For each 16 rows, lane 4g + t holds bytes 4t to
/// 4t + 3 of column g.
template <int kDepth>
struct TapFragment {
  unsigned words[kDepth / 16];
};

/// A warp's 16x8 matrix of sums.
/// Lane 4g + t holds columns 2t and 2t + 1 of row g, then of row g + 8.
struct alignas(kChunkBytes) SumFragment {
  int values[4];
};

/// sums += pixels * taps, modulo 2^32.
template <int kDepth>
__device__ void multiply_add([[maybe_unused]] SumFragment& sums,
                             [[maybe_unused]] const PixelFragment<kDepth>& pixels,
                             [[maybe_unused]] const TapFragment<kDepth>& taps) {
#if __CUDA_ARCH__ >= 800
  auto& [s0, s1, s2, s3] = sums.values;
  if constexpr (kDepth == 32) {
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(s0), "+r"(s1), "+r"(s2), "+r"(s3)
        : "r"(pixels.words[0]), "r"(pixels.words[1]), "r"(pixels.words[2]), "r"(pixels.words[3]),
          "r"(taps.words[0]), "r"(taps.words[1]));
  } else {
    asm("mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32 "
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+r"(s0), "+r"(s1), "+r"(s2), "+r"(s3)
        : "r"(pixels.words[0]), "r"(pixels.words[1]), "r"(taps.words[0]));
  }
#endif
}

/// The same with the roles exchanged: sums += taps * pixels. The taps, 16 by 32, lie as a
/// PixelFragment does, and the pixels, 32 by 8, as a TapFragment's two words.
__device__ inline void multiply_add([[maybe_unused]] SumFragment& sums, [[maybe_unused]] uint4 taps,
                                    [[maybe_unused]] uint2 pixels) {
#if __CUDA_ARCH__ >= 800
  auto& [s0, s1, s2, s3] = sums.values;
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(s0), "+r"(s1), "+r"(s2), "+r"(s3)
      : "r"(taps.x), "r"(taps.y), "r"(taps.z), "r"(taps.w), "r"(pixels.x), "r"(pixels.y));
#endif
}

/// One step of Horner's rule over base-256 digits. A partial sum may wrap; the whole one fits, so
/// it comes out right.
__device__ inline void shift_digit(SumFragment& sums, const SumFragment& next = {}) {
#pragma unroll
  for (int i = 0; i < 4; ++i)
    sums.values[i] = static_cast<int>(256U * sums.values[i] + next.values[i]);
}

/// Hides a value's origin, so that the compiler keeps it in a register and does not derive it
/// afresh at each use. Beside tensor-core work, every such instruction costs time.
template <class Value>
__device__ Value pinned(Value value) {
  if constexpr (sizeof(Value) == 4) {
    asm("" : "+r"(value));
  } else {
    asm("" : "+l"(value));
  }
  return value;
}

/// Tells the compiler again what `pinned` has hidden.
template <class Value, class Byte>
__device__ Value* as_global(Byte* address) {
  __builtin_assume(__isGlobal(address));
  return reinterpret_cast<Value*>(address);
}

__device__ inline unsigned shared_address(const void* pointer) {
  return pinned(static_cast<unsigned>(__cvta_generic_to_shared(pointer)));
}

__device__ inline unsigned load_shared(unsigned address) {
  return *static_cast<const unsigned*>(__cvta_shared_to_generic(address));
}

/// Four bytes from any address. It reads the two words that they may lie in.
__device__ inline unsigned load_shared_unaligned(unsigned address, int words_further = 0) {
  const unsigned word = (address & ~3U) + 4 * words_further;
  return __funnelshift_r(load_shared(word), load_shared(word + 4), 8 * address);
}

__device__ inline void prefetch_to_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// Tells the L2 cache that an aligned line will not be read again.
__device__ inline void discard_line([[maybe_unused]] const void* address) {
#if __CUDA_ARCH__ >= 800
  asm volatile("discard.global.L2 [%0], 128;" ::"l"(address) : "memory");
#endif
}

/// Marks the line as the first to leave the caches. The test is inside, or it would be a branch.
template <class Pixel>
__device__ void store_streaming_if(bool is_wanted, void* address, Pixel pixel) {
  unsigned bits = 0;
  if constexpr (std::is_same_v<Pixel, float>) {
    bits = __float_as_uint(pixel);
  } else {
    bits = static_cast<unsigned>(pixel);
  }
  asm volatile(
      "{ .reg .pred wanted; setp.ne.u32 wanted, %0, 0; @wanted st.global.cs.b%3 [%1], %2; }" ::"r"(
          static_cast<unsigned>(is_wanted)),
      "l"(address), "r"(bits), "n"(8 * sizeof pixel));
}

__device__ inline void store_streaming_if(bool is_wanted, void* address, double sum) {
  asm volatile(
      "{ .reg .pred wanted; setp.ne.u32 wanted, %0, 0; @wanted st.global.cs.f64 [%1], %2; }" ::"r"(
          static_cast<unsigned>(is_wanted)),
      "l"(address), "d"(sum));
}

/// Starts to copy an aligned chunk from global to shared memory.
__device__ inline void copy_async([[maybe_unused]] unsigned to, [[maybe_unused]] const void* from) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
#endif
}

/// Waits for this thread's copies.
__device__ inline void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

/// The bits of `value` as a float, times `factor`, rounded once; NaN and negatives become 0.
template <Rounding kRounding>
__device__ int multiply_as_float(int value, float factor) {
  float product = 0;
  if constexpr (kRounding == Rounding::nearest) {
    asm("mul.rn.sat.f32 %0, %1, %2;" : "=f"(product) : "f"(__int_as_float(value)), "f"(factor));
  } else {
    asm("mul.rz.sat.f32 %0, %1, %2;" : "=f"(product) : "f"(__int_as_float(value)), "f"(factor));
  }
  return __float_as_int(product);
}

/// 2^exponent in one instruction, within 2^-22 of itself. Denormal results become 0.
__device__ inline float power_of_two(float exponent) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(exponent));
  return exponent;
}

/// `sum`, plus four unsigned bytes times four signed ones.
__device__ inline unsigned add_signed_products(unsigned sum, unsigned bytes, unsigned factors) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(bytes), "r"(factors));
  return sum;
}

/// `sum`, plus two 16-bit factors times the unsigned bytes of the low `half` (0) or the high one.
template <bool kSignedFactors>
__device__ unsigned add_pair_products(unsigned sum, unsigned factors, unsigned bytes, int half) {
  if constexpr (!kSignedFactors) {
    sum = half == 0 ? __dp2a_lo(factors, bytes, sum) : __dp2a_hi(factors, bytes, sum);
  } else if (half == 0) {
    asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(factors), "r"(bytes));
  } else {
    asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(factors), "r"(bytes));
  }
  return sum;
}

/// Byte `index` of each. Neighbouring bytes share two of the three steps.
__device__ inline unsigned gather_bytes(unsigned a, unsigned b, unsigned c, unsigned d, int index) {
  const unsigned pairs = index < 2 ? 0x5140 : 0x7362;
  return __byte_perm(__byte_perm(a, b, pairs), __byte_perm(c, d, pairs),
                     index % 2 == 0 ? 0x5410 : 0x7632);
}

/// Four pixels of kBytes as they lie in memory.
template <int kBytes>
struct alignas(4 * kBytes) Quad {
  unsigned words[kBytes];
};

template <class Pixel>
__device__ Quad<sizeof(Pixel)> pack_saturated(int a, int b, int c, int d) {
  Quad<sizeof(Pixel)> quad;
  if constexpr (sizeof(Pixel) == 1) {
    unsigned high = 0;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(high) : "r"(d), "r"(c));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;"
        : "=r"(quad.words[0])
        : "r"(b), "r"(a), "r"(high));
  } else if constexpr (std::is_signed_v<Pixel>) {
    asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(quad.words[0]) : "r"(b), "r"(a));
    asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(quad.words[1]) : "r"(d), "r"(c));
  } else {
    asm("cvt.pack.sat.u16.s32 %0, %1, %2;" : "=r"(quad.words[0]) : "r"(b), "r"(a));
    asm("cvt.pack.sat.u16.s32 %0, %1, %2;" : "=r"(quad.words[1]) : "r"(d), "r"(c));
  }
  return quad;
}

}  // namespace pixkern::cuda
