#include "cpu/row_plan.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace pixkern::cpu {
namespace {

constexpr double kLargestHalf = kHighest<std::int16_t>;

template <class Part>
Packed pack(const Part* parts) {
  std::uint32_t word = 0;
  for (std::size_t i = 0; i < sizeof word / sizeof(Part); ++i) {
    word |= std::uint32_t{static_cast<std::make_unsigned_t<Part>>(parts[i])}
            << 8 * sizeof(Part) * i;
  }
  return static_cast<Packed>(word);
}

/// `start`, plus what the taps make of the offset that their samples have lost; modulo 2^32.
std::int32_t restoring_offset(std::int32_t start, const WholeTaps& taps) {
  std::uint32_t sum = start;
  for (const std::uint32_t tap : taps) sum += tap * kPairOffset;
  return static_cast<std::int32_t>(sum);
}

/// Zeros are left out, and taps beyond a Part take several entries.
template <class Part>
void add_products_as(const WholeTaps& taps, int height, int spacing, RowPlan<Packed>& plan) {
  constexpr int kDepth = sizeof(Packed) / sizeof(Part);
  constexpr int kLargest = (1 << (8 * sizeof(Part) - 1)) - 1;
  const int width = static_cast<int>(taps.size()) / height;
  plan.depth = kDepth;
  plan.ring_rows = height / 2 + 1;
  plan.products.reserve(std::size_t{1} * plan.ring_rows * width);
  for (int row = (plan.ring_rows - 1) % (kDepth / 2); row < plan.ring_rows; row += kDepth / 2) {
    for (int x = 0; x < width; ++x) {
      std::array<std::int32_t, kDepth + 1> rest = {};
      for (int i = 0, y = 2 * row + 1 - kDepth; i <= kDepth; ++i, ++y) {
        if (y >= 0 && y < height) rest[i] = taps[y * width + x];
      }
      while (rest != decltype(rest){}) {
        std::array<Part, kDepth + 1> parts;
        for (int i = 0; i <= kDepth; ++i) {
          const int part = std::clamp(rest[i], -kLargest - 1, kLargest);
          parts[i] = static_cast<Part>(part);
          rest[i] -= part;
        }
        plan.products.push_back({row, x * spacing, pack(parts.data() + 1), pack(parts.data())});
      }
    }
  }
}

void add_products(PixelType pixels, const WholeTaps& taps, int height, int spacing,
                  RowPlan<Packed>& plan) {
  const auto [lowest, highest] = std::ranges::minmax(taps);
  if (takes_quads(pixels, lowest, highest)) {
    add_products_as<std::int8_t>(taps, height, spacing, plan);
  } else {
    add_products_as<std::int16_t>(taps, height, spacing, plan);
  }
  if (pixels == PixelType::uint16) plan.start = restoring_offset(0, taps);
}

RowPlan<Packed> plan_packed(const Correlation& job, const WholeTaps& taps,
                            const WholeScale& scale) {
  RowPlan<Packed> plan = {.ending = {scale.last_step<std::int32_t>()}};
  if (job.is_exact()) {
    plan.ending = ending_of<std::int32_t>(job);
  } else if (job.output.type == PixelType::uint8 && scale.divisor > 1) {
    plan.ending.byte_divider.emplace(scale.divisor, scale.rounding);
  }
  add_products(job.input.type, taps, job.taps.height, job.input.shape.channels, plan);
  return plan;
}

std::optional<RowPlan<Packed>> plan_packed_dense(const Correlation& job) {
  const auto table = fixed_table(job, {kLargestHalf, 8 * kLargestHalf}, SumType::int32);
  if (!table) return std::nullopt;
  return plan_packed(job, table->taps, table->scale);
}

std::optional<RowPlan<Packed>> plan_packed_separable(const Correlation& job) {
  const auto factors = fixed_factors(job, FirstPass::columns, {kLargestHalf});
  if (!factors || factors->shift > 16) return std::nullopt;
  const WholeTaps& row = factors->second;
  RowPlan<Packed> plan = plan_packed(job, factors->first, factors->scale);
  plan.start = factors->first_start;
  plan.row_start = factors->second_start;
  plan.shift = factors->shift;
  plan.pairs_sums = factors->middle_bits <= 16;
  if (!plan.pairs_sums) {
    plan.row = row;
    return plan.shift == 0 ? std::optional(plan) : std::nullopt;
  }
  plan.start = static_cast<std::int32_t>(plan.start - (std::int64_t{kPairOffset} << plan.shift));
  plan.row_start = restoring_offset(plan.row_start, row);
  std::vector<std::int16_t> halves(round_up<std::size_t>(row.size(), 2));
  std::ranges::copy(row, halves.begin());
  for (std::size_t x = 0; x < halves.size(); x += 2) plan.row.push_back(pack(&halves[x]));
  return plan;
}

}  // namespace

bool takes_quads(PixelType pixels, double lowest_tap, double highest_tap) {
  return pixels == PixelType::uint8 && lowest_tap >= INT8_MIN && highest_tap <= INT8_MAX &&
         row_kernels().quads.push_rows != nullptr;
}

template <class Sum>
RowPlan<Sum> plain_plan(const Correlation& job, Algorithm algorithm) {
  const int height = job.taps.height;
  RowPlan<Sum> plan = {.ending = ending_of<Sum>(job), .ring_rows = height + 1};
  Values taps;
  if (algorithm == Algorithm::dense) {
    taps = job.table();
  } else {
    Factors factors =
        job.factors(algorithm == Algorithm::separable ? FirstPass::columns : FirstPass::rows);
    plan.row.assign(factors.row.begin(), factors.row.end());
    taps = std::move(factors.column);
  }
  const int width = plan.one_sided = static_cast<int>(taps.size()) / height;
  const auto tap = [&](int x, int y) {
    return static_cast<Sum>(y < 0 || y >= height ? 0 : taps[y * width + x]);
  };
  for (int y = 0; y <= height; ++y) {
    for (int x = 0; x < width; ++x)
      plan.products.push_back({y, x * job.input.shape.channels, tap(x, y), tap(x, y - 1)});
  }
  return plan;
}

template RowPlan<std::int32_t> plain_plan(const Correlation&, Algorithm);
template RowPlan<std::int64_t> plain_plan(const Correlation&, Algorithm);
template RowPlan<float> plain_plan(const Correlation&, Algorithm);
template RowPlan<double> plain_plan(const Correlation&, Algorithm);
template RowPlan<Int128> plain_plan(const Correlation&, Algorithm);

std::optional<RowPlan<Packed>> packed_plan(const Correlation& job, Algorithm algorithm) {
  return algorithm == Algorithm::packed_dense ? plan_packed_dense(job) : plan_packed_separable(job);
}

RowPlan<Packed> packed_plan(PixelType pixels, const WholeTaps& taps, int height) {
  RowPlan<Packed> plan = {.ending = {{{1, Rounding::nearest}, 1}}};
  add_products(pixels, taps, height, 1, plan);
  return plan;
}

}  // namespace pixkern::cpu
