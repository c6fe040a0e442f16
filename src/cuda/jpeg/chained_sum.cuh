// Prefix sums over all the threads of a grid, in one pass.
//
// A block publishes its total, and looks back over those of the blocks before it until it meets one
// that stands for everything earlier too (Merrill and Garland's decoupled look-back). It then
// publishes such a one itself. Blocks start in order, so those that it waits for are running.
#pragma once

#include <cstdint>

#include "cuda/ptx.cuh"

namespace pixkern::cuda::jpeg {

/// The part within a block.
template <int kWarps>
class BlockSum {
 public:
  struct Sums {
    unsigned before;
    unsigned total;
  };

  /// The whole block calls this, once.
  __device__ Sums add(unsigned value) {
    const int warp = warp_index();
    const int lane = lane_index();
    const unsigned through = warp_prefix(value);
    if (lane == kWarpSize - 1) totals_[warp] = through;
    __syncthreads();
    const unsigned total = lane < kWarps ? totals_[lane] : 0;
    return {warp_sum(lane < warp ? total : 0) + through - value, warp_sum(total)};
  }

 private:
  unsigned totals_[kWarps];
};

/// What a block publishes.
struct Link {
  using Word = std::uint64_t;

  static constexpr Word kPublished = Word{1} << 63;
  static constexpr Word kComplete = Word{1} << 62;
  static constexpr int kSumBits = 48;

  __device__ Word word() const {
    return kPublished | (is_complete ? kComplete : 0) | Word{note} << kSumBits | sum;
  }

  Word sum;
  /// Whether nothing earlier is to be added to it.
  bool is_complete;
  /// For the next block alone.
  std::uint8_t note;
};

inline constexpr int kLinksAtOnce = 8 * kWarpSize;

/// Adds the links of that many blocks before `end`, or only those from the last complete one on.
__device__ inline Link gather_links(const volatile Link::Word* board, int end) {
  constexpr int kOwn = kLinksAtOnce / kWarpSize;
  const auto distance_of = [](int i) { return i * kWarpSize + lane_index(); };
  Link::Word words[kOwn];
  for (Link::Word all = 0; (all & Link::kPublished) == 0;) {
    all = Link::kPublished;
#pragma unroll
    for (int i = 0; i < kOwn; ++i) {
      const int block = end - 1 - distance_of(i);
      words[i] = block < 0 ? Link::kPublished | Link::kComplete : board[block];
      all &= words[i];
    }
  }
  unsigned reach = ~0U;
#pragma unroll
  for (int i = kOwn - 1; i >= 0; --i)
    reach = (words[i] & Link::kComplete) != 0 ? distance_of(i) : reach;
  reach = ~warp_maximum(~reach);
  Link::Word sum = 0;
#pragma unroll
  for (int i = 0; i < kOwn; ++i)
    sum += static_cast<unsigned>(distance_of(i)) <= reach ? words[i] : 0;
  constexpr int kHalfBits = Link::kSumBits / 2;
  const auto half = [](Link::Word bits) -> Link::Word { return warp_sum(bits % (1 << kHalfBits)); };
  return {half(sum) + (half(sum >> kHalfBits) << kHalfBits), reach != ~0U,
          static_cast<std::uint8_t>(__shfl_sync(~0U, words[0], 0) >> Link::kSumBits)};
}

/// One warp of each block calls this, and gets the sum before its block, with the note of the
/// block before. `board` has a word for each block, and starts as zeros.
__device__ inline Link look_back(volatile Link::Word* board, Link own) {
  const auto block = static_cast<int>(blockIdx.x);
  if (lane_index() == 0) board[block] = own.word();
  Link earlier = {};
#pragma unroll 1
  for (int end = block; !earlier.is_complete; end -= kLinksAtOnce) {
    const Link part = gather_links(board, end);
    earlier = {earlier.sum + part.sum, part.is_complete, end == block ? part.note : earlier.note};
  }
  if (lane_index() == 0 && !own.is_complete)
    board[block] = Link{earlier.sum + own.sum, true, own.note}.word();
  return earlier;
}

}  // namespace pixkern::cuda::jpeg
