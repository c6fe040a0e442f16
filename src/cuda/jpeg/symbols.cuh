// From a tile's blocks to their Huffman symbols.
//
// Each thread has a column of shared memory, which it can index freely with no bank conflict. It
// lists its block's non-zero coefficients there, so that coding them is a short loop.
#pragma once

#include "cuda/jpeg/huffman.hpp"
#include "cuda/jpeg/tile.cuh"

namespace pixkern::cuda::jpeg {

/// The list starts in this row. The coded bits, which overwrite it from row 0, then stay behind
/// it: a coefficient takes up to 26, the DC 23, and a block's runs of sixteen zeros 48 in all.
inline constexpr int kFirstListRow = 2;

struct SymbolSpace {
  union {
    ChromaStage chroma;
    unsigned cells[kFirstListRow + kBlockArea - 1][kTileThreads];
  };
  Steps tables[2];
  std::int16_t dc[kTileThreads];
};

/// The scan's MCUs between markers.
struct Intervals {
  explicit Intervals(int restart_interval)
      : length(restart_interval > 0 ? restart_interval : 1 << 30),
        by_length(length, Rounding::toward_zero) {}

  __device__ int number_of(int mcu) const { return by_length.of_magnitude(mcu); }
  __device__ int place_of(int mcu) const { return mcu - number_of(mcu) * length; }

  int length;
  Divider<std::int32_t> by_length;
};

class BlockSymbols {
 public:
  /// The whole tile calls this. Its first MCU is only there to predict the second's DC.
  __device__ __forceinline__ BlockSymbols(const Frame& frame, const Role& role,
                                          const Intervals& intervals, SymbolSpace& space)
      : is_coded_(role.own_mcu > 0 && role.mcu < frame.mcus.count),
        list_(&space.cells[kFirstListRow][threadIdx.x]),
        end_(list_) {
    fill_tables(frame, role.picture, space.tables);
    Blocks<1> block = unpack(take_block(frame, role, space.chroma));
    forward_dct(block);
    const Steps& table = space.tables[role.table()];
#pragma unroll
    for (int i = 0; i < kBlockArea; ++i)
      block.at[i][0] = quantise(block.at[i][0], table.factors[i]);
    const bool is_filler = frame.is_filler(role);
    space.dc[threadIdx.x] = static_cast<std::int16_t>(is_filler ? kRepeats : block.at[0][0]);
    __syncthreads();
    if (!is_coded_ || is_filler) return;

    const std::int16_t* previous = &space.dc[threadIdx.x - 1];
    while (*previous == kRepeats) --previous;
    const bool is_first = role.part == 0 && intervals.place_of(role.mcu) == 0;
    dc_change_ = block.at[0][0] - (is_first ? 0 : *previous);
    constexpr auto kOrder = kZigzag;
#pragma unroll
    for (int place = 1; place < kBlockArea; ++place) {
      const int value = block.at[kOrder[place]][0];
      if (value == 0) continue;
      *end_ = value * kBlockArea + place;
      end_ += kTileThreads;
    }
  }

  __device__ bool is_coded() const { return is_coded_; }

  /// Calls `use(table, symbol, the value's bits)`, where table 0 is for DC and 1 for AC.
  template <class Use>
  __device__ __forceinline__ void for_each(Use use) const {
    const auto use_value = [&](int table, int zeros, int value) {
      const int size = 32 - __clz(abs(value));
      use(table, 16 * zeros + size, (value + (value >> 31)) & ~(~0U << size));
    };
    use_value(0, 0, dc_change_);
    int next = 1;
#pragma unroll 1
    for (const unsigned* cell = list_; cell != end_; cell += kTileThreads) {
      const auto entry = static_cast<int>(*cell);
      const int place = entry & (kBlockArea - 1);
      int zeros = place - next;
#pragma unroll 1
      for (; zeros >= 16; zeros -= 16) use(1, kSixteenZeros, 0);
      use_value(1, zeros, entry >> 6);
      next = place + 1;
    }
    if (next < kBlockArea) use(1, kEndOfBlock, 0);
  }

 private:
  /// A filler's DC is that of the block before it.
  static constexpr int kRepeats = kLowest<std::int16_t>;

  bool is_coded_;
  unsigned* list_;
  unsigned* end_;
  int dc_change_ = 0;
};

}  // namespace pixkern::cuda::jpeg
