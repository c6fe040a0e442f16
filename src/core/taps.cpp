#include "core/taps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace pixkern {
namespace {

// The row and the column through the largest tap must multiply out to all the others. Whole taps do
// so exactly, once the row's common divisor is taken out. Others may each have been rounded to
// float32, and four of them meet in one comparison.
std::optional<Taps> factorise(int width, int height, const Values& dense,
                              const TapSummary& summary) {
  const bool whole = summary.whole;
  const double tolerance = whole ? 0 : 0x1p-22;
  const auto largest =
      std::ranges::max_element(dense, {}, [](double tap) { return std::abs(tap); });
  if (*largest == 0) return Taps::from_factors(Values(width), Values(height));
  const auto pivot = (largest - dense.begin()) % width;
  Values row(largest - pivot, largest - pivot + width);
  if (whole) {
    const auto common = std::accumulate(row.begin(), row.end(), 0, std::gcd<int, int>);
    for (double& tap : row) tap /= common;
  }

  Values column(height);
  for (int y = 0; y < height; ++y) {
    const auto line = std::span(dense).subspan(static_cast<std::size_t>(y) * width, width);
    column[y] = whole ? std::trunc(line[pivot] / row[pivot]) : line[pivot] / row[pivot];
    for (int x = 0; x < width; ++x) {
      if (std::abs(line[x] - row[x] * column[y]) > tolerance * std::abs(line[x]))
        return std::nullopt;
    }
  }
  // The factors of a blur keep its gain, or a flat image would change.
  const double excess = TapSummary::of(row).sum * TapSummary::of(column).sum / summary.sum;
  if (std::abs(excess - 1) < tolerance) {
    for (double& tap : column) tap /= excess;
  }
  return Taps::from_factors(std::move(row), std::move(column));
}

std::size_t hash_of(const Values& taps) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(taps.data()), taps.size() * sizeof(double)});
}

Values without_padding(const Values& sets, int first, int count, int length) {
  const auto start_of = [&](int set) { return sets.data() + std::ptrdiff_t{first + set} * length; };
  int padding = length;
  for (int set = 0; set < count; ++set) padding = std::min(padding, padding_of(start_of(set)));
  Values kept;
  for (int set = 0; set < count; ++set)
    kept.insert(kept.end(), start_of(set) + padding, start_of(set + 1) - padding);
  return kept;
}

}  // namespace

bool is_whole_within(double value, double limit) {
  return std::abs(value) <= limit && value == static_cast<double>(static_cast<std::int64_t>(value));
}

int padding_of(const double* factor) {
  int zeros = 0;
  while (factor[zeros] == 0) ++zeros;
  return zeros;
}

TapSummary TapSummary::of(const double* taps, std::size_t count) {
  TapSummary summary = {.lowest = *taps, .highest = *taps};
  for (const double tap : std::span(taps, count)) {
    summary.sum += tap;
    summary.weight += std::abs(tap);
    summary.lowest = std::min(summary.lowest, tap);
    summary.highest = std::max(summary.highest, tap);
    if (tap != 0) summary.least_magnitude = std::min(summary.least_magnitude, std::abs(tap));
  }
  summary.whole = std::all_of(
      taps, taps + count, [](double tap) { return is_whole_within(tap, Kernel::kMaxWholeTap); });
  return summary;
}

Taps Taps::from_dense(int width, int height, Values dense) {
  Taps taps;
  static_cast<TapSummary&>(taps) = of(dense);
  if (auto factors = factorise(width, height, dense, taps)) {
    // Those are facts about the taps as they were given.
    factors->whole = taps.whole;
    factors->sum = taps.sum;
    return *std::move(factors);
  }
  taps.width = width;
  taps.height = height;
  taps.dense = std::move(dense);
  taps.dense_hash = hash_of(taps.dense);
  return taps;
}

Taps Taps::from_factors(Values row, Values column, int sets) {
  const TapSummary across = of(row);
  const TapSummary down = column == row ? across : of(column);
  Taps taps;
  taps.sets = sets;
  taps.width = static_cast<int>(row.size() / sets);
  taps.height = static_cast<int>(column.size() / sets);
  taps.whole = across.whole && down.whole && sets == 1;
  taps.sum = across.sum / sets * (down.sum / sets);
  // A factor of zeros must not hide the sums of the other pass.
  const auto weight = [&](const TapSummary& factor) {
    return factor.weight == 0 ? 1 : factor.weight / sets;
  };
  taps.weight = weight(across) * weight(down);
  taps.least_magnitude = across.least_magnitude * down.least_magnitude;
  std::tie(taps.lowest, taps.highest) =
      std::minmax({across.lowest * down.lowest, across.lowest * down.highest,
                   across.highest * down.lowest, across.highest * down.highest});
  taps.row = std::move(row);
  taps.column = std::move(column);
  return taps;
}

Values Taps::table() const {
  if (!separable()) return dense;
  Values all(row.size() * column.size());
  auto tap = all.begin();
  for (const double down : column) {
    for (const double across : row) *tap++ = across * down;
  }
  return all;
}

std::size_t Taps::fingerprint() const {
  return separable() ? 3 * hash_of(row) + hash_of(column) : dense_hash;
}

Taps Taps::unpadded(int first, int count) const {
  return from_factors(without_padding(row, first, count, width),
                      without_padding(column, first, count, height), count);
}

Taps Taps::flipped() const {
  Taps taps = *this;
  for (Values* values : {&taps.dense, &taps.row, &taps.column}) std::ranges::reverse(*values);
  taps.dense_hash = hash_of(taps.dense);
  return taps;
}

Taps Taps::negated() const {
  Taps taps = *this;
  for (double& tap : separable() ? taps.row : taps.dense) tap = -tap;
  taps.dense_hash = hash_of(taps.dense);
  taps.sum = -sum;
  taps.lowest = -highest;
  taps.highest = -lowest;
  return taps;
}

}  // namespace pixkern
