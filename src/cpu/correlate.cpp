// Correlation on the CPU, in one pass over memory.
//
// A task is a tile of the output, narrow enough for its rows to stay in cache. It walks down two
// rows at a time over a ring of paired input rows. A separable kernel sends only its column through
// the pair sums, and applies its row to the result.
#include "cpu/correlate.hpp"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <new>
#include <span>
#include <type_traits>

#include "cpu/pair_plan.hpp"
#include "cpu/parallel.hpp"
#include "cpu/row_kernels.hpp"
#include "cpu/row_source.hpp"

namespace pixkern::cpu {
namespace {

constexpr int kTileSamples = 640;
constexpr int kMinTileRows = 8;
constexpr int kMaxTileRows = 128;
constexpr int kTilesPerThread = 8;
// Some tens of microseconds of vector steps: less is not worth waking a thread.
constexpr double kMinStepsPerThread = 5e5;

/// An output rectangle; `x` and `samples` count samples, not pixels.
struct Tile {
  std::int64_t image;
  int x;
  int y;
  int samples;
  int rows;
};

/// Zeroed rows that start on cache lines.
template <class Value>
class Rows {
 public:
  Rows(int rows, int length)
      : stride_(round_up(length, 16)), values_(hwy::AllocateAligned<Value>(rows * stride_)) {
    if (!values_) throw std::bad_alloc();
    std::fill_n(values_.get(), rows * stride_, 0);
  }

  Value* operator[](int row) const { return values_.get() + row * stride_; }

 private:
  std::int64_t stride_;
  hwy::AlignedFreeUniquePtr<Value[]> values_;
};

/// A tile's rows are too short for the processor to foresee. Unless this is inlined, GCC may drop
/// it as having no effect.
[[gnu::always_inline]] inline void prefetch_two_rows(const ConstView& view, std::int64_t image,
                                                     int y, int x, int samples) {
  constexpr int kLineBytes = 64;
  if (y < 0 || y + 1 >= view.shape.height) return;
  const std::int64_t size = size_of(view.type);
  const std::int64_t end = std::min((x + samples) * size + kLineBytes, view.row_bytes());
  for (std::int64_t at = std::max(x, 0) * size; at < end; at += kLineBytes) {
    __builtin_prefetch(view.row(y, image) + at);
    __builtin_prefetch(view.row(y + 1, image) + at);
  }
}

/// Filters one tile. Sum is int32_t where Correlation::is_narrow(), else int64_t.
template <class Sum>
class TileFilter {
 public:
  TileFilter(const Correlation& job, Algorithm algorithm, const PairPlan& plan, const Tile& tile)
      : job_(job), plan_(plan), tile_(tile), separable_(algorithm == Algorithm::separable) {}

  void run() {
    const int first = tile_.x + job_.left * job_.input.shape.channels;
    RowSource upper_source(job_, tile_.image, first, input_samples_, readable_samples());
    RowSource lower_source = upper_source;
    const auto load_pair_row = [&](int index) {
      const int y = job_.top + tile_.y + 2 * index;
      kernels_.make_pairs(upper_source.row(y), lower_source.row(y + 1), input_samples_,
                          ring_[index % ring_rows_]);
    };

    for (int index = 0; index < ring_rows_ - 1; ++index) load_pair_row(index);
    for (int y = 0; y < tile_.rows; y += 2) {
      load_pair_row(y / 2 + ring_rows_ - 1);
      const int next_y = job_.top + tile_.y + y + 2 * ring_rows_;
      prefetch_two_rows(job_.input, tile_.image, next_y, first, input_samples_);
      prefetch_two_rows(job_.output, tile_.image, tile_.y + y, tile_.x, tile_.samples);
      sum_pairs(y / 2 % ring_rows_);
      for (int half = 0; half < std::min(2, tile_.rows - y); ++half) {
        finish(separable_ ? filter_row(sums_[half]) : sums_[half], tile_.y + y + half);
      }
    }
  }

 private:
  static constexpr bool kNarrow = std::is_same_v<Sum, std::int32_t>;

  int readable_samples() const { return input_samples_ + kernels_.block; }

  /// Fills the first two rows of `sums_`, for the window that starts at `top_slot` of the ring.
  void sum_pairs(int top_slot) {
    std::ranges::transform(plan_.taps, products_.begin(), [&](const PairTaps& taps) {
      const int slot = top_slot + taps.pair_row;
      const Pair* row = ring_[slot < ring_rows_ ? slot : slot - ring_rows_];
      return PairProduct{row + taps.sample_offset, taps.upper, taps.lower};
    });
    const int count = separable_ ? input_samples_ : tile_.samples;
    if constexpr (kNarrow) {
      kernels_.sum_products(products_, count, sums_[0], sums_[1]);
    } else {
      std::size_t begin = 0;
      for (const std::size_t end : plan_.run_ends) {
        kernels_.sum_products(std::span(products_).subspan(begin, end - begin), count, run_sums_[0],
                              run_sums_[1]);
        for (int half = 0; half < 2; ++half) {
          Sum* sums = sums_[half];
          if (begin == 0) std::fill_n(sums, count, 0);
          std::transform(sums, sums + count, run_sums_[half], sums, std::plus<>());
        }
        begin = end;
      }
    }
  }

  const Sum* filter_row(const Sum* column_sums) {
    const int spacing = job_.input.shape.channels;
    const int count = tile_.samples;
    Sum* out = sums_[2];
    if constexpr (kNarrow) {
      kernels_.filter_row(column_sums, job_.taps.row, spacing, count, out);
    } else {
      std::fill_n(out, count, 0);
      for (const Sum tap : job_.taps.row) {
        for (int x = 0; x < count; ++x) out[x] += tap * column_sums[x];
        column_sums += spacing;
      }
    }
    return out;
  }

  void finish(const Sum* sums, int y) const {
    if (job_.output.type == PixelType::uint8) {
      finish_as<std::uint8_t>(sums, y, kernels_.finish_uint8);
    } else {
      finish_as<std::int16_t>(sums, y, kernels_.finish_int16);
    }
  }

  template <class Pixel>
  void finish_as(const Sum* sums, int y, [[maybe_unused]] auto narrow_kernel) const {
    Pixel* out = job_.output.row<Pixel>(y, tile_.image) + tile_.x;
    if constexpr (kNarrow) {
      narrow_kernel(sums, tile_.samples, divider_, out);
    } else {
      std::transform(sums, sums + tile_.samples, out,
                     [&](Sum sum) { return saturate<Pixel>(divide<Pixel>(sum, divider_)); });
    }
  }

  const Correlation& job_;
  const PairPlan& plan_;
  const Tile tile_;
  const bool separable_;
  const RowKernels& kernels_ = row_kernels();
  const Divider<Sum> divider_{job_.divisor, job_.rounding};
  const int input_samples_ = tile_.samples + job_.span() - 1;
  const int ring_rows_ = PairPlan::pair_rows(job_.taps.height);
  Rows<Pair> ring_{ring_rows_, readable_samples()};
  Rows<Sum> sums_{3, readable_samples()};
  Rows<std::int32_t> run_sums_{2, kNarrow ? 1 : readable_samples()};
  std::vector<PairProduct> products_{plan_.taps.size()};
};

/// Vector steps for each output sample.
double cost(const Correlation& job, Algorithm algorithm) {
  const double column = PairPlan::pair_rows(job.taps.height);
  if (algorithm == Algorithm::dense) return column * job.taps.width;
  // The row pass in 64 bits has no vector multiplication to use.
  return column + 1 + (job.is_narrow() ? 1.0 : 8.0) * job.taps.width;
}

}  // namespace

std::vector<Algorithm> algorithms(const Correlation& job) {
  std::vector<Algorithm> all = job.general_algorithms();
  std::ranges::sort(all, {}, [&](Algorithm algorithm) { return cost(job, algorithm); });
  return all;
}

void correlate(const Correlation& job, Algorithm algorithm) {
  const PairPlan plan(job, algorithm);
  const Shape& shape = job.output.shape;
  const auto samples = static_cast<int>(shape.row_samples());
  const auto height = static_cast<int>(shape.height);
  const double steps = static_cast<double>(shape.samples()) * (cost(job, algorithm) + 4);
  const auto threads =
      static_cast<int>(std::clamp<double>(steps / kMinStepsPerThread, 1, thread_limit()));

  // Strips are of equal width, and wide beside the kernel, whose span each of them loads again.
  const int widest = std::max(kTileSamples, 4 * job.span());
  const int tile_samples =
      round_up(divide_up(samples, divide_up(samples, widest)), row_kernels().block);
  const int across = divide_up(samples, tile_samples);
  const std::int64_t rows_per_task = shape.batch * across * height / threads / kTilesPerThread;
  const auto tile_rows = static_cast<int>(
      threads == 1 ? kMaxTileRows
                   : std::clamp<std::int64_t>(rows_per_task, kMinTileRows, kMaxTileRows) / 2 * 2);
  const int down = divide_up(height, tile_rows);

  parallel_for(shape.batch * down * across, threads, [&](std::int64_t index) {
    const int x = static_cast<int>(index % across) * tile_samples;
    const int y = static_cast<int>(index / across % down) * tile_rows;
    const Tile tile = {index / across / down, x, y, std::min(tile_samples, samples - x),
                       std::min(tile_rows, height - y)};
    if (job.is_narrow()) {
      TileFilter<std::int32_t>(job, algorithm, plan, tile).run();
    } else {
      TileFilter<std::int64_t>(job, algorithm, plan, tile).run();
    }
  });
}

}  // namespace pixkern::cpu
