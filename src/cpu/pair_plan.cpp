#include "cpu/pair_plan.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace pixkern::cpu {
namespace {

Pair pair_of(std::int16_t low, std::int16_t high) {
  return high * 65536 + static_cast<std::uint16_t>(low);
}

/// Takes as much of `rest` as 16 bits hold.
std::int16_t take_part(std::int64_t& rest) {
  const auto part = saturate<std::int16_t>(rest);
  rest -= part;
  return part;
}

}  // namespace

PairPlan::PairPlan(const Correlation& job, Algorithm algorithm) {
  constexpr int kMaxRunWeight = kHighest<std::int32_t> / kHighest<std::uint8_t>;
  const bool column_only = algorithm == Algorithm::separable;
  const int width = column_only ? 1 : job.taps.width;
  const auto tap = [&](int x, int y) -> std::int64_t {
    if (y < 0 || y >= job.taps.height) return 0;
    return column_only ? job.taps.column[y] : job.taps.at(x, y);
  };

  int run_weight = 0;
  for (int row = 0; row < pair_rows(job.taps.height); ++row) {
    for (int x = 0; x < width; ++x) {
      std::array rest = {tap(x, 2 * row - 1), tap(x, 2 * row), tap(x, 2 * row + 1)};
      while (rest != decltype(rest){}) {
        const std::int16_t above = take_part(rest[0]);
        const std::int16_t middle = take_part(rest[1]);
        const std::int16_t below = take_part(rest[2]);
        const int weight = std::abs(middle) + std::max(std::abs(above), std::abs(below));
        if (run_weight + weight > kMaxRunWeight) {
          run_ends.push_back(taps.size());
          run_weight = 0;
        }
        run_weight += weight;
        taps.push_back(
            {row, x * job.input.shape.channels, pair_of(middle, below), pair_of(above, middle)});
      }
    }
  }
  run_ends.push_back(taps.size());
}

}  // namespace pixkern::cpu
