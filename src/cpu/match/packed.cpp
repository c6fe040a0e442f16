// Exact scores of uint8 pixels. For each channel, sum S (T - 128) comes from the filters' packed
// products, and sum S and sum S^2 slide; under a mask they are packed products too. The multipliers
// limit the speed.
#include <array>
#include <optional>
#include <variant>
#include <vector>

#include "cpu/match/algorithms.hpp"
#include "cpu/match/box_sums.hpp"
#include "cpu/row_ring.hpp"

namespace pixkern::cpu {
namespace {

/// What all tiles share.
struct BytePlan {
  explicit BytePlan(const Pattern& pattern) {
    WholeTaps taps(std::size_t{1} * pattern.width * pattern.height);
    for (int channel = 0; channel < pattern.channels; ++channel) {
      int sum = 0;
      int squares = 0;
      std::ranges::transform(std::span(pattern.row(channel, 0), taps.size()), taps.begin(),
                             [&](double value) {
                               if (std::isnan(value)) return 0;
                               const auto tap = static_cast<int>(value);
                               sum += tap;
                               squares += tap * tap;
                               return tap - ByteChannel::kOffset;
                             });
      products.push_back(packed_plan(PixelType::uint8, taps, pattern.height));
      channels[channel] = {pattern.score, static_cast<int>(pattern.summary.count), sum, squares};
      energy += channels[channel].template_energy;
    }
    if (!pattern.has_holes()) return;
    std::ranges::transform(std::span(pattern.row(0, 0), taps.size()), taps.begin(),
                           [](double tap) { return std::isnan(tap) ? 0 : 1; });
    masked_sums = packed_plan(PixelType::uint8, taps, pattern.height);
    masked_squares = packed_plan(PixelType::uint16, taps, pattern.height);
  }

  std::vector<RowPlan<Packed>> products;
  std::optional<RowPlan<Packed>> masked_sums;
  std::optional<RowPlan<Packed>> masked_squares;
  std::array<ByteChannel, kMaxChannels> channels;
  std::int64_t energy = 0;
};

/// A plane's correlation with a plan's taps, a row at a time.
template <class Value>
class ProductSums {
 public:
  ProductSums(PlaneView<Value> plane, const RowPlan<Packed>& plan, int width, int count)
      : plane_(plane), count_(count), ring_(plan, plane.kType, count + width - 1) {}

  const std::int32_t* next(std::span<const Upcoming> upcoming = {}) {
    is_lower_ = !is_lower_;
    if (is_lower_) return pair_[1];
    ring_.advance(plane_, nullptr, nullptr);
    ring_.sum({.count = count_, .upcoming = upcoming}, pair_[0], pair_[1]);
    return pair_[0];
  }

 private:
  PlaneView<Value> plane_;
  int count_;
  RowRing<Packed> ring_;
  Rows<Packed> pair_{2, count_ + row_kernels().block};
  bool is_lower_ = true;
};

/// A plane's sums under each window.
template <class Value>
using WindowSums = std::variant<BoxSums, ProductSums<Value>>;

struct ChannelSums {
  ByteRow next(std::span<const Upcoming> upcoming) {
    const auto next_row = [](auto& rows) { return rows.next(); };
    return {cross.next(upcoming), std::visit(next_row, sums), std::visit(next_row, squares)};
  }

  ProductSums<std::uint8_t> cross;
  WindowSums<std::uint8_t> sums;
  WindowSums<std::uint16_t> squares;
};

class PackedMatcher {
 public:
  PackedMatcher(const Matching& job, const Pattern& pattern, const BytePlan& plan, int across,
                int down)
      : pattern_(pattern), plan_(plan), patch_(job, across, down), totals_(2, across) {
    if (plan.masked_squares) squares_.emplace(job, across, down);
  }

  void run(const Tile& tile) {
    patch_.load(tile);
    std::vector<ChannelSums> all;
    all.reserve(pattern_.channels);
    for (int channel = 0; channel < pattern_.channels; ++channel) all.push_back(sums_of(channel));
    const ByteScorer scorer(pattern_.score, static_cast<int>(pattern_.summary.count),
                            static_cast<float>(plan_.energy));
    for (int y = 0; y < tile.rows; ++y) {
      // The next patch's samples are fetched too.
      const int below = tile.rows + pattern_.height - 1 + y;
      const std::array upcoming = {patch_.upcoming_scores(y), patch_.upcoming_scores(y + 1),
                                   patch_.upcoming_samples(below),
                                   patch_.upcoming_samples(below + 1)};
      const int last = pattern_.channels - 1;
      const auto totals = [&](int channel) {
        return ByteTotals{totals_[0], totals_[1], channel == 0};
      };
      for (int channel = 0; channel < last; ++channel)
        kernels_.add_shares(plan_.channels[channel], all[channel].next(upcoming), totals(channel),
                            tile.samples);
      const ByteRow row = all[last].next(upcoming);
      is_small_grey() ? kernels_.score_small_grey(plan_.channels[last], row, scorer, tile.samples,
                                                  patch_.scores(y))
                      : kernels_.score(plan_.channels[last], row, totals(last), scorer,
                                       tile.samples, patch_.scores(y));
    }
  }

 private:
  bool is_small_grey() const {
    // Centred totals reach (127.5 count)^2. The others fit in any job that takes bytes.
    constexpr int kMostCentredTaps = 363;
    return pattern_.channels == 1 &&
           (!is_centred(pattern_.score) || pattern_.summary.count <= kMostCentredTaps);
  }

  ChannelSums sums_of(int channel) const {
    const int width = pattern_.width;
    const int count = patch_.windows().samples;
    const PlaneView<std::uint8_t> samples = {patch_.row(channel, 0), patch_.pitch()};
    ProductSums cross(samples, plan_.products[channel], width, count);
    if (!squares_ || !plan_.masked_sums || !plan_.masked_squares) {
      return {std::move(cross), BoxSums(samples, width, pattern_.height, count),
              BoxSums(samples, width, pattern_.height, count, Summand::square)};
    }
    for (int y = 0; y < patch_.height(); ++y) {
      std::transform(patch_.row(channel, y), patch_.row(channel, y) + patch_.width(),
                     squares_->row(channel, y), [](int sample) { return sample * sample; });
    }
    const PlaneView<std::uint16_t> squares = {squares_->row(channel, 0), squares_->pitch()};
    return {std::move(cross), ProductSums(samples, *plan_.masked_sums, width, count),
            ProductSums(squares, *plan_.masked_squares, width, count)};
  }

  const Pattern& pattern_;
  const BytePlan& plan_;
  const ByteKernels kernels_ = match_kernels().bytes;
  Patch<std::uint8_t> patch_;
  /// Only under a mask.
  std::optional<Patch<std::uint16_t>> squares_;
  /// The numerators and the energies.
  Rows<double> totals_;
};

}  // namespace

double packed_cost(const Matching& job, const Pattern& pattern) {
  const int depth = takes_quads(PixelType::uint8, INT8_MIN, INT8_MAX) ? 4 : 2;
  const int lanes_down = pattern.height / depth + 1;
  const int pairs_down = pattern.height / 2 + 1;
  const int products_down = pattern.has_holes() ? 2 * lanes_down + pairs_down : lanes_down;
  const std::int64_t width = job.output.shape.width;
  const double waste = static_cast<double>(round_up<std::int64_t>(width, row_kernels().block)) /
                       static_cast<double>(width);
  const double products = waste * products_down * pattern.summary.count / pattern.height;
  const double loading = job.input.shape.channels > 1 ? 90 : 50;
  return 30 + (loading + products) * pattern.channels;
}

void match_packed(const Matching& job, const Pattern& pattern) {
  // A patch of this size stays in the second-level cache.
  constexpr int kWidest = 768;
  constexpr int kLeastRows = 128;
  const BytePlan plan(pattern);
  for_each_tile(job.output.shape, job.height(), std::max(kWidest, 2 * job.width()),
                packed_cost(job, pattern), [&](const Tile& tile) {
                  const int rows = std::min(tile.rows, std::max(kLeastRows, 4 * job.height()));
                  PackedMatcher matcher(job, pattern, plan, tile.samples, rows);
                  for (int y = 0; y < tile.rows; y += rows) {
                    matcher.run({tile.image, tile.x, tile.y + y, tile.samples,
                                 std::min(rows, tile.rows - y)});
                  }
                });
}

}  // namespace pixkern::cpu
