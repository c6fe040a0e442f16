// Huffman tables, as files state them and as the coder looks them up.
#pragma once

#include <cstdint>

#include "core/portable.hpp"

namespace pixkern::cuda::jpeg {

/// Luma's DC and AC, then chroma's.
inline constexpr int kHuffmanTables = 4;
/// A symbol is 16 times a run of zeros, plus the bits of the value that ends it.
inline constexpr int kSymbols = 256;
inline constexpr int kEndOfBlock = 0x00;
inline constexpr int kSixteenZeros = 0xF0;
inline constexpr int kLongestCode = 16;

struct alignas(16) HuffmanTable {
  PIXKERN_PORTABLE constexpr int size() const {
    int total = 0;
    for (const std::uint8_t count : counts) total += count;
    return total;
  }

  /// Of the codes of each length, from 1.
  std::uint8_t counts[kLongestCode];
  /// In the order of their codes. No more than 162 occur.
  std::uint8_t symbols[176];
};

struct HuffmanTables {
  HuffmanTable tables[kHuffmanTables];
};

template <class Value>
struct alignas(16) PerSymbol {
  Value tables[kHuffmanTables][kSymbols];
};

/// The low 5 bits hold the length of a code with its value. Above them is the code, with room for
/// the value.
using Codes = PerSymbol<unsigned>;
inline constexpr int kLengthBits = 5;

PIXKERN_PORTABLE constexpr void assign_codes(const HuffmanTable& table, unsigned* codes) {
  unsigned code = 0;
  int next = 0;
  for (int length = 1; length <= kLongestCode; ++length, code *= 2) {
    for (int left = table.counts[length - 1]; left > 0; --left) {
      const int symbol = table.symbols[next++];
      codes[symbol] = code++ << symbol % 16 << kLengthBits | (length + symbol % 16);
    }
  }
}

/// From the symbols of the shorter codes. All others have the longest, in their own order.
template <int kCount>
constexpr HuffmanTable completed(HuffmanTable table, const std::uint8_t (&shorter)[kCount]) {
  bool is_listed[kSymbols] = {};
  int next = 0;
  for (const std::uint8_t symbol : shorter) is_listed[table.symbols[next++] = symbol] = true;
  for (int symbol = 0; symbol < kSymbols; ++symbol) {
    if (!is_listed[symbol] && symbol % 16 >= 1 && symbol % 16 <= 10)
      table.symbols[next++] = static_cast<std::uint8_t>(symbol);
  }
  return table;
}

/// Tables K.3 to K.6 of ITU-T T.81.
inline constexpr HuffmanTables kStandardHuffman = {
    {{{0, 1, 5, 1, 1, 1, 1, 1, 1}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
     completed({{0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125}, {}},
               {0x01, 0x02, 0x03, 0x00, 0x04, 0x11, 0x05, 0x12, 0x21, 0x31, 0x41, 0x06, 0x13,
                0x51, 0x61, 0x07, 0x22, 0x71, 0x14, 0x32, 0x81, 0x91, 0xA1, 0x08, 0x23, 0x42,
                0xB1, 0xC1, 0x15, 0x52, 0xD1, 0xF0, 0x24, 0x33, 0x62, 0x72, 0x82}),
     {{0, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
     completed(
         {{0, 2, 1, 2, 4, 4, 3, 4, 7, 5, 4, 4, 0, 1, 2, 119}, {}},
         {0x00, 0x01, 0x02, 0x03, 0x11, 0x04, 0x05, 0x21, 0x31, 0x06, 0x12, 0x41, 0x51, 0x07, 0x61,
          0x71, 0x13, 0x22, 0x32, 0x81, 0x08, 0x14, 0x42, 0x91, 0xA1, 0xB1, 0xC1, 0x09, 0x23, 0x33,
          0x52, 0xF0, 0x15, 0x62, 0x72, 0xD1, 0x0A, 0x16, 0x24, 0x34, 0xE1, 0x25, 0xF1})}};

}  // namespace pixkern::cuda::jpeg
