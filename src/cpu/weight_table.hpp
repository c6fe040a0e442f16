// The bilateral weights between 8-bit pixels, for processors that look up 64 bytes at once.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "core/bilateral.hpp"

namespace pixkern::cpu {

/// An entry is 16 bits from the middle of a float: five of its exponent and eleven of its fraction.
/// That moves a mean of bytes by at most 0.032.
class WeightTable {
 public:
  /// The distances that one instruction tells apart.
  static constexpr int kPartSize = 64;
  /// A weight's float has the bits kMiddle + (entry << kShift), where the entry is signed.
  static constexpr std::int32_t kMiddle = std::bit_cast<std::int32_t>(0x1p-15F);
  static constexpr int kShift = 12;
  static constexpr int kLeast = INT16_MIN;

  struct alignas(kPartSize) Part {
    std::uint8_t low_bytes[kPartSize];
    std::uint8_t high_bytes[kPartSize];
  };

  /// Whether a table can hold the job's weights, and is faster than computing them.
  static bool suits(const Bilateral& job);
  /// Of each tap. Distances past them have the least weight.
  static int parts_for(const Bilateral& job);

  WeightTable() = default;
  explicit WeightTable(const Bilateral& job);

  /// The parts of each tap in a line of the window, from its middle outwards.
  const Part* line(std::size_t offset) const { return &parts_[offset * line_parts_]; }

 private:
  std::size_t line_parts_ = 0;
  std::vector<Part> parts_;
};

}  // namespace pixkern::cpu
