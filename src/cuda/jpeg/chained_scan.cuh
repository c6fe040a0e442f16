// A prefix over all the threads of a grid, in one pass.
//
// A block publishes its total, and looks back over those of the blocks before it until it meets one
// that stands for everything earlier too (Merrill and Garland's decoupled look-back). It then
// publishes such a one itself. Blocks start in order, so those that it waits for are running.
#pragma once

#include "cuda/ptx.cuh"

namespace pixkern::cuda::jpeg {

/// `Link::join` is associative, has the identity 0, and leaves a Word's two highest bits clear.
template <class Link, int kWarps>
class ChainedScan {
 public:
  using Word = typename Link::Word;

  /// Marks a value before which nothing counts.
  static constexpr Word kCut = Word{1} << (8 * sizeof(Word) - 2);

  /// The whole block calls this, once, and gets the join of all earlier threads' values. `board`
  /// has a word for each block, and starts as zeros.
  __device__ Word before(Word value, Word* board) {
    const int warp = warp_index();
    const Word through = warp_scan(value);
    if (lane_index() == kWarpSize - 1) starts_[warp + 1] = through;
    const Word in_warp = __shfl_up_sync(~0U, through, 1);
    __syncthreads();
    if (warp == 0) chain(board);
    __syncthreads();
    return combine(starts_[warp], lane_index() == 0 ? 0 : in_warp) & ~kCut;
  }

  /// Afterwards: the join before this block, and through it.
  __device__ Word start() const { return starts_[0] & ~kCut; }
  __device__ Word end() const { return starts_[kWarps] & ~kCut; }

 private:
  static constexpr Word kPublished = 2 * kCut;
  /// A look back then covers half of the blocks that run at once.
  static constexpr int kWordsPerLane = 8;

  __device__ static Word combine(Word earlier, Word later) {
    const Word kept = (later & kCut) != 0 ? 0 : earlier;
    return Link::join(kept & ~kCut, later & ~kCut) | ((earlier | later) & kCut);
  }

  __device__ static Word warp_scan(Word value) {
#pragma unroll
    for (int distance = 1; distance < kWarpSize; distance *= 2) {
      const Word earlier = __shfl_up_sync(~0U, value, distance);
      value = combine(lane_index() >= distance ? earlier : 0, value);
    }
    return value;
  }

  __device__ static Word wait_for(const volatile Word* board, int first) {
    Word words[kWordsPerLane];
    for (Word all = 0; (all & kPublished) == 0;) {
      all = kPublished;
#pragma unroll
      for (int i = 0; i < kWordsPerLane; ++i) {
        words[i] = first + i < 0 ? kPublished | kCut : board[first + i];
        all &= words[i];
      }
    }
    Word total = 0;
#pragma unroll
    for (const Word word : words) total = combine(total, word & ~kPublished);
    return total;
  }

  __device__ void chain(volatile Word* board) {
    const int lane = lane_index();
    const auto block = static_cast<int>(blockIdx.x);
    const Word in_block = warp_scan(lane >= 1 && lane <= kWarps ? starts_[lane] : 0);
    if (lane == kWarps) board[block] = in_block | kPublished;
    Word earlier = 0;
    for (int end = block; (earlier & kCut) == 0; end -= kWarpSize * kWordsPerLane) {
      const Word part = wait_for(board, end - (kWarpSize - lane) * kWordsPerLane);
      earlier = combine(__shfl_sync(~0U, warp_scan(part), kWarpSize - 1), earlier);
    }
    const Word through = combine(earlier, in_block);
    if (lane == kWarps) board[block] = through | kPublished;
    if (lane <= kWarps) starts_[lane] = through;
  }

  Word starts_[kWarps + 1];
};

}  // namespace pixkern::cuda::jpeg
