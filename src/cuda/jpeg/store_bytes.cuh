// From shared memory to global memory of any alignment.
#pragma once

#include <cstdint>

#include "cuda/ptx.cuh"
#include "cuda/views.cuh"

namespace pixkern::cuda::jpeg {

/// Threads that share a store.
struct Team {
  int member;
  int size;
};

/// All but the ends go as aligned chunks. `from` is aligned, and has a spare word after the bytes.
__device__ inline void store_bytes(std::uint8_t* to, const unsigned* from, int count, Team team) {
  const int head = min(count, static_cast<int>(-low_bits(to) % kChunkBytes));
  const int body = (count - head) & -kChunkBytes;
  for (int at = head + kChunkBytes * team.member; at < head + body; at += kChunkBytes * team.size) {
    const unsigned* words = from + (at >> 2);
    const auto word = [=](int i) { return __funnelshift_r(words[i], words[i + 1], 8 * head); };
    *reinterpret_cast<uint4*>(to + at) = {word(0), word(1), word(2), word(3)};
  }
  for (int i = team.member; i < count - body; i += team.size) {
    const int at = i < head ? i : i + body;
    to[at] = reinterpret_cast<const std::uint8_t*>(from)[at];
  }
}

}  // namespace pixkern::cuda::jpeg
