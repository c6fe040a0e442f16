#include <pixkern/kernel.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "core/taps.hpp"

namespace pixkern {
namespace {

// Doubles hold every whole number up to here, and 255 times it leaves room in 64 bits.
constexpr std::int64_t kMaxWeight = std::int64_t{1} << 53;

bool is_whole_within(double value, double limit) {
  return std::abs(value) <= limit && value == std::trunc(value);
}

void check_size(std::size_t width, std::size_t height) {
  if (width == 0 || height == 0) fail("Kernel: there are no taps; give at least one");
  if (std::max(width, height) > Kernel::kMaxSide || width * height > Kernel::kMaxArea) {
    fail("Kernel: {}x{} taps are too many; the limits are {} a side and {} in all", width, height,
         Kernel::kMaxSide, Kernel::kMaxArea);
  }
}

void append_taps(const std::vector<double>& values, std::vector<std::int32_t>& taps) {
  for (const double value : values) {
    if (!is_whole_within(value, Kernel::kMaxTap)) {
      fail(
          "Kernel: the tap {} is not a whole number within +-{}; write fractions as whole taps "
          "over a scale",
          value, Kernel::kMaxTap);
    }
    taps.push_back(static_cast<std::int32_t>(value));
  }
}

std::int64_t resolve_scale(Scale scale, const Taps& taps) {
  const std::optional<double> value = scale.value();
  if (!value) return std::max<std::int64_t>(std::abs(taps.sum), 1);
  if (*value == 0) fail("Kernel: the scale is 0, and sums are divided by it; use 1 for no scaling");
  if (!is_whole_within(*value, kMaxWeight)) {
    fail("Kernel: the scale {} is not a whole number within +-2^53; multiply it and the taps alike",
         *value);
  }
  return static_cast<std::int64_t>(*value);
}

AnalysedKernel analyse(Taps taps, const KernelOptions& options) {
  if (taps.weight > kMaxWeight) {
    fail("Kernel: the taps' magnitudes add up to {}, past the limit of 2^53; use smaller taps",
         taps.weight);
  }
  const Anchor anchor = options.anchor.value_or(Anchor{taps.width / 2, taps.height / 2});
  if (anchor.x < 0 || anchor.x >= taps.width || anchor.y < 0 || anchor.y >= taps.height) {
    fail("Kernel: the anchor ({}, {}) is outside the {}x{} taps; it counts from (0, 0) to ({}, {})",
         anchor.x, anchor.y, taps.width, taps.height, taps.width - 1, taps.height - 1);
  }
  const std::int64_t scale = resolve_scale(options.scale, taps);
  if (scale < 0) taps = taps.negated();
  Taps flipped = taps.flipped();
  return {std::move(taps), std::move(flipped), anchor, std::abs(scale), static_cast<double>(scale)};
}

Taps dense_taps(const std::vector<std::vector<double>>& rows) {
  const std::size_t width = rows.empty() ? 0 : rows.front().size();
  for (std::size_t y = 1; y < rows.size(); ++y) {
    if (rows[y].size() != width) {
      fail("Kernel: ragged rows: row 1 has {} taps but row {} has {}; make them equal", width,
           y + 1, rows[y].size());
    }
  }
  check_size(width, rows.size());
  std::vector<std::int32_t> dense;
  for (const auto& row : rows) append_taps(row, dense);
  return Taps::from_dense(static_cast<int>(width), static_cast<int>(rows.size()), std::move(dense));
}

}  // namespace

Kernel::Kernel(AnalysedKernel analysed)
    : analysed_(std::make_shared<const AnalysedKernel>(std::move(analysed))) {}

Kernel::Kernel(const std::vector<std::vector<double>>& rows, const KernelOptions& options)
    : Kernel(analyse(dense_taps(rows), options)) {}

Kernel Kernel::separable(const std::vector<double>& row, const std::vector<double>& column,
                         const KernelOptions& options) {
  check_size(row.size(), column.size());
  std::vector<std::int32_t> row_taps;
  std::vector<std::int32_t> column_taps;
  append_taps(row, row_taps);
  append_taps(column, column_taps);
  return Kernel(analyse(Taps::from_factors(std::move(row_taps), std::move(column_taps)), options));
}

int Kernel::width() const { return analysed_->taps.width; }
int Kernel::height() const { return analysed_->taps.height; }
Anchor Kernel::anchor() const { return analysed_->anchor; }
double Kernel::scale() const { return analysed_->scale; }
bool Kernel::is_separable() const { return analysed_->taps.separable(); }

double Kernel::gain() const {
  return static_cast<double>(analysed_->taps.sum) / static_cast<double>(analysed_->divisor);
}

}  // namespace pixkern
