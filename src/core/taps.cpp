#include "core/taps.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

namespace pixkern {
namespace {

using Values = std::vector<std::int32_t>;

std::int64_t sum_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), std::int64_t{0});
}

std::int64_t weight_of(const Values& values) {
  return std::transform_reduce(values.begin(), values.end(), std::int64_t{0}, std::plus<>(),
                               [](std::int64_t value) { return std::abs(value); });
}

// Once its common divisor is taken out, any non-zero row of a separable kernel divides all the
// others exactly, so the search needs no tolerance.
std::optional<Taps> factorise(int width, int height, const Values& dense) {
  const auto first = std::ranges::find_if(dense, [](std::int32_t tap) { return tap != 0; });
  if (first == dense.end()) return Taps::from_factors(Values(width), Values(height));
  const auto pivot = (first - dense.begin()) % width;
  Values row(first - pivot, first - pivot + width);
  const auto divisor = std::accumulate(row.begin(), row.end(), 0, std::gcd<int, int>);
  for (auto& tap : row) tap /= divisor;

  Values column(height);
  for (int y = 0; y < height; ++y) {
    const auto line = std::span(dense).subspan(static_cast<std::size_t>(y) * width, width);
    column[y] = line[pivot] / row[pivot];
    for (int x = 0; x < width; ++x) {
      if (line[x] != std::int64_t{row[x]} * column[y]) return std::nullopt;
    }
  }
  return Taps::from_factors(std::move(row), std::move(column));
}

}  // namespace

Taps Taps::from_dense(int width, int height, Values dense) {
  if (auto factors = factorise(width, height, dense)) return *std::move(factors);
  Taps taps;
  taps.width = width;
  taps.height = height;
  taps.sum = sum_of(dense);
  taps.weight = weight_of(dense);
  taps.lowest = std::ranges::min(dense);
  taps.highest = std::ranges::max(dense);
  taps.dense = std::move(dense);
  return taps;
}

Taps Taps::from_factors(Values row, Values column) {
  Taps taps;
  taps.width = static_cast<int>(row.size());
  taps.height = static_cast<int>(column.size());
  taps.sum = sum_of(row) * sum_of(column);
  // A factor of zeros must not hide the sums of the other pass.
  taps.weight =
      std::max<std::int64_t>(weight_of(row), 1) * std::max<std::int64_t>(weight_of(column), 1);
  const auto [left, right] = std::ranges::minmax(row);
  const auto [low, high] = std::ranges::minmax(column);
  const auto corners = {std::int64_t{left} * low, std::int64_t{left} * high,
                        std::int64_t{right} * low, std::int64_t{right} * high};
  taps.lowest = std::min(corners);
  taps.highest = std::max(corners);
  taps.row = std::move(row);
  taps.column = std::move(column);
  return taps;
}

Taps Taps::flipped() const {
  Taps taps = *this;
  for (Values* values : {&taps.dense, &taps.row, &taps.column}) std::ranges::reverse(*values);
  return taps;
}

Taps Taps::negated() const {
  Values values = separable() ? row : dense;
  for (auto& tap : values) tap = -tap;
  return separable() ? from_factors(std::move(values), column)
                     : from_dense(width, height, std::move(values));
}

}  // namespace pixkern
