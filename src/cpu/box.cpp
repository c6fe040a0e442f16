// Correlation with equal taps, at a cost that hardly depends on their number.
#include "cpu/box.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>
#include <vector>

#include "cpu/row_sink.hpp"
#include "cpu/row_source.hpp"
#include "cpu/tiles.hpp"

namespace pixkern::cpu {
namespace {

/// RunningKernels::slide_along for sums past 32 bits, times `tap`.
void slide_along_wide(const std::int32_t* values, int spacing, int lag, int count, std::int64_t tap,
                      double* out) {
  for (int channel = 0; channel < spacing; ++channel) {
    std::int64_t sum = 0;
    for (int x = channel; x < count; x += spacing) {
      sum += std::int64_t{values[x]} - values[x - lag];
      out[x] = static_cast<double>(sum * tap);
    }
  }
}

/// Whole sums, whose columns fit in 32 bits: add what enters a window, and subtract what leaves it.
template <class Sum>
void run_sliding(const Correlation& job, const Tile& tile) {
  constexpr bool kIsWide = std::is_same_v<Sum, double>;
  const RunningKernels& kernels = row_kernels().running;
  const RowSource source(job, tile);
  const RowSink<Sum> sink(job, tile, ending_of<Sum>(job));
  const int channels = job.input.shape.channels;
  const int lag = job.taps.width * channels;
  const auto tap = static_cast<std::conditional_t<kIsWide, std::int64_t, Sum>>(job.common_tap());
  const Rows<Sum> work(2, source.readable_samples);
  // The column sums follow a window of zeros.
  const Rows<std::int32_t> padded(1, round_up(lag, 16) + source.readable_samples);
  std::int32_t* columns = padded[0] + round_up(lag, 16);
  for (int y = 1 - job.taps.height; y < tile.rows; ++y) {
    const void* leaving = y > 0 ? source.row(y - 1, work[0]) : nullptr;
    kernels.slide_down(job.input.type, source.row(y + job.taps.height - 1, work[1]), leaving,
                       source.samples, columns);
    if (y < 0) continue;
    const Sum* sums = work[0] + job.span() - 1;
    if constexpr (kIsWide) {
      slide_along_wide(columns, channels, lag, source.samples, tap, work[0]);
      sink.finish_sums(y, sums);
    } else {
      kernels.slide_along(columns, channels, lag, source.samples, work[0]);
      const std::array upcoming = {source.upcoming(y), source.upcoming(y + job.taps.height),
                                   sink.upcoming(y + 1)};
      row_kernels().of<std::int32_t>().filter_row(sums, {&tap, 1}, 0, 0, sink.outlet(upcoming),
                                                  sink.target(y, work[1]));
      sink.finish(y, work[1]);
    }
  }
}

/// Other sums. Nothing is subtracted, so a NaN or an outlier reaches only its own windows.
///
/// Cut the rows into stretches as tall as the window. Each window is then the end of one stretch
/// and the start of the next, and running sums give both (van Herk; Gil and Werman). Along a row,
/// the sums of 1, 4, 16, ... samples come each from the one before, and add up to the window by the
/// digits of its width.
template <class Sum>
class PartialSums {
 public:
  PartialSums(const Correlation& job, const Tile& tile) : job_(job), tile_(tile) {
    // The small parts come first, so that few roundings are large.
    for (int level = 0, x = 0; level < levels_; ++level) {
      for (int digit = job.taps.width >> 2 * level & 3; digit > 0; --digit, x += 1 << 2 * level) {
        parts_.push_back(stretches_[level] + x * job.input.shape.channels);
      }
    }
  }

  void run() {
    const int taps = job_.taps.height;
    // Stretches count from the top of the image, so that rounding does not depend on the tiles.
    for (int top = -(tile_.y % taps); top < tile_.rows; top += taps) {
      const int first = std::max(top, 0);
      const int end = std::min(top + taps, tile_.rows);
      // Windows that the tile does not need share its nearest row.
      const auto end_of = [&](int y) { return ends_[std::clamp(y, first, end - 1) - first]; };
      std::fill_n(totals_[0], source_.samples, 0);
      for (int y = top + taps - 1; y >= first; --y) accumulate(y, zeros_[0], end_of(y));
      std::fill_n(totals_[0], source_.samples, 0);
      std::copy_n(ends_[0], source_.samples, stretches_[0]);
      for (int y = top; y < end; ++y) {
        if (y > top) accumulate(y + taps - 1, end_of(y), stretches_[0]);
        if (y >= first) sum_along_row(y);
      }
    }
  }

 private:
  void accumulate(int y, const Sum* others, Sum* out) {
    kernels_.accumulate(job_.input.type, source_.row(y, work_[0]), source_.samples, totals_[0],
                        factor_, others, out);
  }

  void sum_along_row(int y) {
    int count = source_.samples;
    for (int level = 1; level < levels_; ++level) {
      const Sum* first = stretches_[level - 1];
      const int step = job_.input.shape.channels << 2 * (level - 1);
      count -= 3 * step;
      kernels_.add_rows(std::array{first, first + step, first + 2 * step, first + 3 * step}, count,
                        stretches_[level]);
    }
    kernels_.add_rows(parts_, tile_.samples, work_[0]);
    sink_.finish_sums(y, work_[0]);
  }

  const Correlation& job_;
  const Tile tile_;
  const PartialKernels<Sum>& kernels_ = std::get<PartialKernels<Sum>>(row_kernels().partial);
  const RowSource source_{job_, tile_};
  const RowSink<Sum> sink_{job_, tile_, ending_of<Sum>(job_)};
  const double factor_ = job_.common_tap();
  const int levels_ = static_cast<int>(std::bit_width(1U * job_.taps.width) + 1) / 2;
  Rows<double> totals_{1, source_.readable_samples};
  Rows<Sum> zeros_{1, source_.readable_samples};
  Rows<Sum> work_{1, source_.readable_samples};
  /// Row y sums the input rows from y to the end of the stretch.
  Rows<Sum> ends_{std::min(job_.taps.height, tile_.rows), source_.readable_samples};
  /// Row n sums 4^n of the column sums.
  Rows<Sum> stretches_{levels_, source_.readable_samples};
  std::vector<const Sum*> parts_;
};

}  // namespace

void correlate_box(const Correlation& job) {
  constexpr int kTileSamples = 4096;
  const SumType sum = job.sum_type(Algorithm::box);
  for_each_tile(
      job.output.shape, job.taps.height, std::max(kTileSamples, 16 * job.span()), kBoxCost,
      [&](const Tile& tile) {
        with_sum(sum, [&]<class Sum>(Sum) {
          if constexpr (std::is_same_v<Sum, std::int32_t>) {
            run_sliding<Sum>(job, tile);
          } else if (sum == SumType::float64 && job.is_exact() && job.columns_fit_int32()) {
            run_sliding<double>(job, tile);
          } else {
            PartialSums<Sum>(job, tile).run();
          }
        });
      });
}

}  // namespace pixkern::cpu
