// JPEG's quantisation tables, and the two orders of a block's 64 values.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

namespace pixkern::jpeg {

template <class Value>
using Block = std::array<Value, 64>;

/// Row by row, or from low frequencies to high ones, as files store them.
enum class Order { natural, zigzag };

/// The natural index of each place in the zigzag.
inline constexpr Block<std::uint8_t> kZigzag = {
    0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
    41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
    30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};

template <class Value>
constexpr Block<Value> to_zigzag(const Block<Value>& natural) {
  Block<Value> zigzag = {};
  for (int place = 0; place < 64; ++place) zigzag[place] = natural[kZigzag[place]];
  return zigzag;
}

template <class Value>
constexpr Block<Value> from_zigzag(const Block<Value>& zigzag) {
  Block<Value> natural = {};
  for (int place = 0; place < 64; ++place) natural[kZigzag[place]] = zigzag[place];
  return natural;
}

/// The step of each coefficient, from 1 to 65535. A file of ours holds steps up to 255.
class QuantTable {
 public:
  QuantTable(const Block<int>& values, Order order);

  const Block<int>& natural() const { return natural_; }
  Block<int> zigzag() const { return to_zigzag(natural_); }
  /// round(32768 / step) in natural order, as NPP's nppiQuantFwdTableInit gave.
  Block<int> reciprocal() const;

  friend bool operator==(const QuantTable& a, const QuantTable& b) {
    return a.natural_ == b.natural_;
  }
  friend bool operator!=(const QuantTable& a, const QuantTable& b) { return !(a == b); }

 private:
  Block<int> natural_;
};

struct TableOptions {
  /// Which of the standard's two tables to scale.
  bool chroma = false;
  /// Another to scale in their place.
  std::optional<QuantTable> base = std::nullopt;
};

/// A table scaled as libjpeg does for a quality from 1 to 100, to steps of 1 to 255. Quality 50
/// leaves it as it is.
QuantTable quant_table(int quality, const TableOptions& options = {});

/// How coarsely pictures are quantised.
struct Quality {
  /// From 1 to 100.
  Quality(int level) : levels{level} {}
  /// One for each picture of a batch.
  Quality(std::vector<int> each) : levels(std::move(each)) {}
  Quality(std::initializer_list<int> each) : levels(each) {}
  /// These very steps.
  Quality(const QuantTable& both) : tables{both, both} {}
  Quality(const QuantTable& luma, const QuantTable& chroma) : tables{luma, chroma} {}

  /// They scale `tables`.
  std::vector<int> levels = {50};
  /// For luma and chroma; none stands for the standard's.
  std::vector<QuantTable> tables = {};
};

}  // namespace pixkern::jpeg
