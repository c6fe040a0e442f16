// Huffman tables that fit a picture's symbols, by Annex K.2 of ITU-T T.81 with libjpeg's ties.
//
// A warp builds one table, and each lane keeps eight symbols in its registers. The merges of the
// tree follow one another, so their latency limits it.
#include "cuda/jpeg/scan.hpp"
#include "cuda/launch.cuh"
#include "cuda/ptx.cuh"

namespace pixkern::cuda::jpeg {
namespace {

constexpr int kOwn = kSymbols / kWarpSize;
/// No block has this symbol. It takes the code of all ones, which the standard forbids.
constexpr int kReserved = 0xFF;
/// Any deeper tree would need 2^44 symbols.
constexpr int kDeepest = 64;

struct Arguments {
  FittedCodes* fitted;
  HuffmanTables* tables;
};

struct Space {
  HuffmanTable table;
  int codes_of_length[kDeepest + 1];
};

__device__ inline int own_symbol(int i) { return i * kWarpSize + lane_index(); }

/// A subtree's count above the symbol that names it. Of equal counts, the last symbol's is least.
using Key = unsigned long long;
constexpr Key kNoKey = ~Key{0};

__device__ inline Key key_of(SymbolCount count, int symbol) { return count << 8 | (255 - symbol); }
__device__ inline int symbol_of(Key key) { return 255 - static_cast<int>(key % 256); }

/// Removes the warp's least key.
__device__ __forceinline__ Key take_least(Key (&keys)[kOwn]) {
  const Key own = min(min(min(keys[0], keys[1]), min(keys[2], keys[3])),
                      min(min(keys[4], keys[5]), min(keys[6], keys[7])));
  const unsigned high = ~warp_maximum(~static_cast<unsigned>(own >> 32));
  const unsigned low = ~warp_maximum(own >> 32 == high ? ~static_cast<unsigned>(own) : 0);
  const Key least = Key{high} << 32 | low;
#pragma unroll
  for (int i = 0; i < kOwn; ++i) keys[i] = own_symbol(i) == symbol_of(least) ? kNoKey : keys[i];
  return least;
}

/// Each symbol's depth in the tree, or 0 if it does not occur.
__device__ __forceinline__ void grow_tree(const SymbolCount* counts, int (&depths)[kOwn]) {
  Key keys[kOwn];
  int subtrees[kOwn];
#pragma unroll
  for (int i = 0; i < kOwn; ++i) {
    subtrees[i] = own_symbol(i);
    const SymbolCount count = own_symbol(i) == kReserved ? 1 : counts[own_symbol(i)];
    keys[i] = count == 0 ? kNoKey : key_of(count, own_symbol(i));
  }
  while (true) {
    const Key first = take_least(keys);
    const Key second = take_least(keys);
    if (second == kNoKey) return;
#pragma unroll
    for (int i = 0; i < kOwn; ++i) {
      if (own_symbol(i) == symbol_of(first)) keys[i] = first + (second >> 8 << 8);
      if (subtrees[i] != symbol_of(first) && subtrees[i] != symbol_of(second)) continue;
      subtrees[i] = symbol_of(first);
      ++depths[i];
    }
  }
}

/// Lists the symbols by depth, and counts those at each. Gives the greatest.
__device__ __forceinline__ int list_symbols(const int (&depths)[kOwn], Space& space) {
  unsigned own_deepest = 0;
#pragma unroll
  for (const unsigned depth : depths) own_deepest = max(own_deepest, depth);
  const auto deepest = static_cast<int>(warp_maximum(own_deepest));
  for (int depth = 1, listed = 0; depth <= deepest; ++depth) {
    int found = 0;
#pragma unroll
    for (int i = 0; i < kOwn; ++i) {
      const unsigned lanes = __ballot_sync(~0U, depths[i] == depth ? 1 : 0);
      const int place = listed + found + __popc(lanes & ~(~0U << lane_index()));
      if (depths[i] == depth) space.table.symbols[place] = own_symbol(i);
      found += __popc(lanes);
    }
    if (lane_index() == 0) space.codes_of_length[depth] = found;
    listed += found;
  }
  return deepest;
}

/// Figure K.3: moves pairs of codes up until none is too long. Then drops the reserved one.
__device__ void limit_lengths(int deepest, Space& space) {
  int* codes = space.codes_of_length;
  for (; deepest > kLongestCode; --deepest) {
    for (; codes[deepest] > 0; codes[deepest] -= 2) {
      int shorter = deepest - 2;
      while (codes[shorter] == 0) --shorter;
      ++codes[deepest - 1];
      codes[shorter + 1] += 2;
      --codes[shorter];
    }
  }
  for (int length = 1; length <= kLongestCode; ++length)
    space.table.counts[length - 1] =
        length > deepest ? 0 : codes[length] - (length == deepest ? 1 : 0);
}

__global__ void __launch_bounds__(kWarpSize) fit_table(const Arguments arguments) {
  Space& space = *shared_memory<Space>();
  const unsigned picture = blockIdx.x / kHuffmanTables;
  const unsigned table = blockIdx.x % kHuffmanTables;
  FittedCodes& fitted = arguments.fitted[picture];
  follow_previous_kernel();
  int depths[kOwn] = {};
  grow_tree(fitted.counts.tables[table], depths);
  const int deepest = list_symbols(depths, space);
  __syncwarp();
  if (lane_index() > 0) return;
  limit_lengths(deepest, space);
  arguments.tables[picture].tables[table] = space.table;
  assign_codes(space.table, fitted.codes.tables[table]);
  atomicAdd(&fitted.symbols, space.table.size());
}

}  // namespace

void fit_codes(const Gpu& gpu, std::int64_t pictures, FittedCodes* fitted, HuffmanTables* tables,
               const Stream& stream) {
  launch(fit_table, {grid_size(pictures * kHuffmanTables), kWarpSize, sizeof(Space)}, gpu, stream,
         {fitted, tables});
}

}  // namespace pixkern::cuda::jpeg
