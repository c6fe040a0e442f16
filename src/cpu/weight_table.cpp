#include "cpu/weight_table.hpp"

#include <algorithm>
#include <cmath>

#include "core/bilateral_point.hpp"

namespace pixkern::cpu {
namespace {

constexpr int kLargestDistance = 255;

/// The distance at which weights are down to 2^-26.
double fading_distance(const Bilateral& job) { return std::sqrt(26 / job.range_rate); }

/// Stops well above the denormals.
float power_of_two(float exponent) { return std::exp2(std::max(exponent, -40.0F)); }

int entry_of(float weight) {
  constexpr int kHalf = 1 << (WeightTable::kShift - 1);
  const int bits = std::bit_cast<std::int32_t>(weight) - WeightTable::kMiddle;
  return std::max((bits + kHalf) >> WeightTable::kShift, WeightTable::kLeast);
}

}  // namespace

bool WeightTable::suits(const Bilateral& job) {
  // Larger tables leave the first-level cache, and smaller images do not repay one.
  if (!has_byte_form(job) || job.radius > 8 || job.width < kPartSize || job.height < 32)
    return false;
  if (job.values() == 1) return parts_for(job) == 1 || job.radius <= 2;
  // A colour's distance saturates.
  return job.values() == 3 && job.is_l1 && fading_distance(job) <= kLargestDistance;
}

int WeightTable::parts_for(const Bilateral& job) {
  return static_cast<int>(std::min<double>(fading_distance(job), kLargestDistance)) / kPartSize + 1;
}

WeightTable::WeightTable(const Bilateral& job) {
  const int side = job.radius + 1;
  const int distances = parts_for(job) * kPartSize;
  float by_range[kLargestDistance + 1];
  for (int distance = 0; distance < distances; ++distance)
    by_range[distance] = power_of_two(job.range_factor * static_cast<float>(distance * distance));
  line_parts_ = side * distances / kPartSize;
  parts_.reserve(side * line_parts_);
  for (int tap = 0; tap < side * side; ++tap) {
    const float by_space = power_of_two(job.space_exponent(tap / side, tap % side));
    for (int first = 0; first < distances; first += kPartSize) {
      Part& part = parts_.emplace_back();
      for (int i = 0; i < kPartSize; ++i) {
        const int entry = entry_of(by_space * by_range[first + i]);
        part.low_bytes[i] = static_cast<std::uint8_t>(entry);
        part.high_bytes[i] = static_cast<std::uint8_t>(entry >> 8);
      }
    }
  }
}

}  // namespace pixkern::cpu
