#include "ops/jpeg/tables.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace pixkern::jpeg {
namespace {

// Tables K.1 and K.2 of ITU-T T.81.
// clang-format off
constexpr BaseTables kStandardTables = {{
    {16, 11, 10, 16,  24,  40,  51,  61,
     12, 12, 14, 19,  26,  58,  60,  55,
     14, 13, 16, 24,  40,  57,  69,  56,
     14, 17, 22, 29,  51,  87,  80,  62,
     18, 22, 37, 56,  68, 109, 103,  77,
     24, 35, 55, 64,  81, 104, 113,  92,
     49, 64, 78, 87, 103, 121, 120, 101,
     72, 92, 95, 98, 112, 100, 103,  99},
    {17, 18, 24, 47,  99,  99,  99,  99,
     18, 21, 26, 66,  99,  99,  99,  99,
     24, 26, 56, 99,  99,  99,  99,  99,
     47, 66, 99, 99,  99,  99,  99,  99,
     99, 99, 99, 99,  99,  99,  99,  99,
     99, 99, 99, 99,  99,  99,  99,  99,
     99, 99, 99, 99,  99,  99,  99,  99,
     99, 99, 99, 99,  99,  99,  99,  99}}};
// clang-format on

void check_quality(std::string_view operation, int quality) {
  if (quality < 1 || quality > 100) fail("{}: the quality is {}; use 1 to 100", operation, quality);
}

QuantTable scaled(const auto& base, int quality) {
  check_quality("quant_table", quality);
  Block<int> steps = {};
  std::ranges::transform(base, steps.begin(), [=](int step) { return scaled_step(step, quality); });
  return {steps, Order::natural};
}

BaseTables bases_of(std::string_view operation, const std::vector<QuantTable>& tables) {
  if (tables.empty()) return kStandardTables;
  if (tables.size() != 2)
    fail("{}: there are {} tables; give one for luma and one for chroma", operation, tables.size());
  BaseTables bases = {};
  for (int table = 0; table < 2; ++table) {
    const Block<int>& steps = tables[table].natural();
    if (const int largest = std::ranges::max(steps); largest > 255) {
      fail("{}: a table has the step {}, which a baseline file cannot hold; use 1 to 255",
           operation, largest);
    }
    std::ranges::copy(steps, bases.steps[table]);
  }
  return bases;
}

}  // namespace

QuantTable::QuantTable(const Block<int>& values, Order order)
    : natural_(order == Order::zigzag ? from_zigzag(values) : values) {
  for (int index = 0; index < kBlockArea; ++index) {
    if (values[index] < 1 || values[index] > 65535)
      fail("QuantTable: value number {} is {}; use 1 to 65535", index, values[index]);
  }
}

Block<int> QuantTable::reciprocal() const {
  Block<int> values = {};
  std::ranges::transform(natural_, values.begin(),
                         [](int step) { return (32768 + step / 2) / step; });
  return values;
}

QuantTable quant_table(int quality, const TableOptions& options) {
  if (options.base) return scaled(options.base->natural(), quality);
  return scaled(kStandardTables.steps[options.chroma ? 1 : 0], quality);
}

Steps steps_of(const QuantTable& table) {
  Steps steps = {};
  for (int index = 0; index < kBlockArea; ++index) steps.set(index, table.natural()[index]);
  return steps;
}

Quantisation quantisation_of(std::string_view operation, const Quality& quality,
                             std::int64_t pictures) {
  const std::vector<int>& levels = quality.levels;
  if (levels.size() != 1 && std::ssize(levels) != pictures) {
    fail("{}: there are {} qualities for a batch of {}; give one, or one for each picture",
         operation, levels.size(), pictures);
  }
  for (const int level : levels) check_quality(operation, level);
  return {bases_of(operation, quality.tables), {levels.begin(), levels.end()}};
}

}  // namespace pixkern::jpeg
