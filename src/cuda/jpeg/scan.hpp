// The encoder's kernels. All queue their work, and none waits.
#pragma once

#include <cstdint>
#include <memory>

#include "cuda/jpeg/huffman.hpp"
#include "cuda/jpeg/jpeg.hpp"

namespace pixkern::cuda::jpeg {

using SymbolCount = unsigned long long;

/// One picture's, in device memory.
struct FittedCodes {
  PerSymbol<SymbolCount> counts;
  Codes codes;
  /// Of its tables, each of which takes a byte of the header.
  int symbols;
};

/// Clears each picture's, and fills its `counts`.
void count_symbols(const Gpu& gpu, const Encoding& job, FittedCodes* fitted, const Stream& stream);
/// Makes the rest from them, and writes the tables to pinned memory.
void fit_codes(const Gpu& gpu, std::int64_t pictures, FittedCodes* fitted, HuffmanTables* tables,
               const Stream& stream);

/// Where files go, one after another, each with a gap for its header.
struct Shelf {
  /// As the GPU addresses it.
  std::uint8_t* bytes;
  std::int64_t capacity;
  /// Less the symbols of fitted tables.
  int header_bytes;
  /// Pinned. Each file's end is told even if it is past the capacity.
  std::int64_t* ends;
};

/// `fitted` is null for the standard codes.
void write_scans(const Gpu& gpu, const Encoding& job, const FittedCodes* fitted, const Shelf& shelf,
                 const Stream& stream);

}  // namespace pixkern::cuda::jpeg
