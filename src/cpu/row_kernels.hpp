// The vector loops of the CPU filter, compiled for each instruction set.
#pragma once

#include <cstdint>
#include <span>

#include "core/rounding.hpp"

namespace pixkern::cpu {

/// Two 16-bit values, of an upper row in the low half and of the row beneath in the high half.
using Pair = std::int32_t;

/// One input pair's share in two neighbouring output rows.
struct PairProduct {
  const Pair* samples;
  Pair upper_taps;
  Pair lower_taps;
};

/// Every `count` is rounded up to `block` samples, so buffers need that much room. Only the output
/// of the last step is written exactly.
struct RowKernels {
  const char* instruction_set;
  int block;

  void (*make_pairs)(const std::uint8_t* upper, const std::uint8_t* lower, int count, Pair* pairs);
  void (*sum_products)(std::span<const PairProduct> products, int count, std::int32_t* upper,
                       std::int32_t* lower);
  /// out[x] = sum taps[i] * sums[x + i * spacing]
  void (*filter_row)(const std::int32_t* sums, std::span<const std::int32_t> taps, int spacing,
                     int count, std::int32_t* out);
  void (*finish_uint8)(const std::int32_t* sums, int count, Divider<std::int32_t> divider,
                       std::uint8_t* out);
  void (*finish_int16)(const std::int32_t* sums, int count, Divider<std::int32_t> divider,
                       std::int16_t* out);
};

/// The best set for this processor.
const RowKernels& row_kernels();

}  // namespace pixkern::cpu
