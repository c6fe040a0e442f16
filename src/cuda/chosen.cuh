// Work on a few of many patches, which only the device can tell.
#pragma once

#include "cuda/ptx.cuh"

namespace pixkern::cuda {

/// For block `own` of one wave of `blocks`. Each lane tests one of its block's indices, and the
/// whole block then takes those that passed.
template <class Test, class Take>
__device__ __forceinline__ void for_each_chosen(int own, int blocks, int count, Test is_chosen,
                                                Take take) {
  for (int first = own; first < count; first += kWarpSize * blocks) {
    const int index = first + lane_index() * blocks;
    for (unsigned left = __ballot_sync(~0U, index < count && is_chosen(index)); left != 0;
         left &= left - 1) {
      take(first + (__ffs(static_cast<int>(left)) - 1) * blocks);
      __syncthreads();
    }
  }
}

/// Where the wave is the whole grid.
template <class Test, class Take>
__device__ __forceinline__ void for_each_chosen(int count, Test is_chosen, Take take) {
  for_each_chosen(static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x), count, is_chosen,
                  take);
}

/// A place of its own for each lane that wants one, in a list whose length is `*count`. The whole
/// warp calls this.
__device__ inline unsigned append_if(bool is_wanted, unsigned* count) {
  const unsigned lanes = __ballot_sync(~0U, is_wanted ? 1 : 0);
  if (lanes == 0) return 0;
  const unsigned first = lane_index() == 0 ? atomicAdd(count, __popc(lanes)) : 0;
  return __shfl_sync(~0U, first, 0) + __popc(lanes & ((1U << lane_index()) - 1));
}

}  // namespace pixkern::cuda
