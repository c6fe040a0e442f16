// Scores from each window's own sums, in doubles. Vectors run along a row of windows, or along the
// template's rows where those are longer.
#include <array>
#include <vector>

#include "cpu/match/algorithms.hpp"

namespace pixkern::cpu {
namespace {

constexpr std::array<double, DirectLanes::kCount> kNoPivots = {};

bool runs_along_windows(const Matching& job) {
  return job.output.shape.width >= std::min(job.width(), DirectLanes::kCount);
}

/// Of a tap in each of so many lanes.
double tap_cost(std::int64_t lanes) {
  return 50.0 / row_kernels().lanes + 120 / static_cast<double>(lanes);
}

DirectOperands operands_of(const Pattern& pattern, const Patch<double>& patch, Window window,
                           int channel, int top, int rows) {
  const TemplateSummary& summary = pattern.summary;
  const bool has_pivots = is_centred(pattern.score);
  const double* first = patch.row(channel, window.y + summary.first_y) + window.x + summary.first_x;
  return {.channel = channel,
          .width = pattern.width,
          .rows = rows,
          .taps = pattern.row(channel, top),
          .tap_pivot = has_pivots ? summary.pivots[channel] : 0,
          .samples = patch.row(channel, window.y + top) + window.x,
          .pitch = patch.pitch(),
          .pivots = has_pivots ? first : kNoPivots.data()};
}

void score_rows(const Pattern& pattern, const Patch<double>& patch) {
  const DirectKernels kernels = match_kernels().direct(pattern.score);
  for (int y = 0; y < patch.windows().rows; ++y) {
    for (int x = 0; x < patch.windows().samples; x += DirectLanes::kCount) {
      const int count = std::min(DirectLanes::kCount, patch.windows().samples - x);
      DirectLanes lanes(count);
      for (int channel = 0; channel < pattern.channels; ++channel) {
        kernels.add_windows(operands_of(pattern, patch, {x, y}, channel, 0, pattern.height), count,
                            lanes);
      }
      kernels.score(pattern, lanes, count, patch.scores(y) + x);
    }
  }
}

/// A patch has this many rows of windows, so that small ones stay in cache.
int rows_at_once(const Matching& job, std::int64_t rows) {
  constexpr int kLeastRows = 32;
  return static_cast<int>(std::min<std::int64_t>(rows, std::max(kLeastRows, job.height() / 4)));
}

void match_along_windows(const Matching& job, const Pattern& pattern) {
  for_each_tile(
      job.output.shape, 1, 2 * DirectLanes::kCount, direct_cost(job, pattern),
      [&](const Tile& tile) {
        const int rows = rows_at_once(job, tile.rows);
        Patch<double> patch(job, tile.samples, rows, Contents::unset);
        for (int y = 0; y < tile.rows; y += rows) {
          patch.load({tile.image, tile.x, tile.y + y, tile.samples, std::min(rows, tile.rows - y)});
          score_rows(pattern, patch);
        }
      });
}

void match_along_taps(const Matching& job, const Pattern& pattern) {
  const Shape& shape = job.output.shape;
  const auto width = static_cast<int>(shape.width);
  const auto height = static_cast<int>(shape.height);
  const int rows = rows_at_once(job, height);
  const int down = divide_up(height, rows);
  std::vector<Window> all(std::size_t{1} * width * rows);
  for (int i = 0; i < std::ssize(all); ++i) all[i] = {i % width, i / width};
  const int threads = threads_for(window_cost(pattern) * static_cast<double>(shape.samples()));
  for_each_in_teams(shape.batch * down, threads, false, [&](int members, auto for_each) {
    Patch<double> patch(job, width, rows, Contents::unset);
    for_each([&](std::int64_t index) {
      const int y = static_cast<int>(index % down) * rows;
      const Tile tile = {index / down, 0, y, width, std::min(rows, height - y)};
      patch.load(tile);
      score_windows(pattern, patch, std::span(all).first(std::size_t{1} * width * tile.rows),
                    members);
    });
  });
}

}  // namespace

double window_cost(const Pattern& pattern) {
  const int lanes = std::min(pattern.width, DirectLanes::kCount);
  return 4000 + 60 * lanes + 1.5 * pattern.area() * pattern.channels * tap_cost(lanes);
}

double direct_cost(const Matching& job, const Pattern& pattern) {
  if (!runs_along_windows(job)) return window_cost(pattern);
  const auto lanes = std::min<std::int64_t>(job.output.shape.width, DirectLanes::kCount);
  return 150 + (20 + pattern.summary.count * tap_cost(lanes)) * pattern.channels;
}

void score_windows(const Pattern& pattern, const Patch<double>& patch,
                   std::span<const Window> windows, int threads) {
  // Threads share a large window by bands of its rows, which do not depend on their number.
  constexpr int kBandTaps = 1 << 16;
  const int band_rows = divide_up(kBandTaps, pattern.width);
  const int bands = divide_up(pattern.height, band_rows);
  const int count = std::min(pattern.width, DirectLanes::kCount);
  const DirectKernels kernels = match_kernels().direct(pattern.score);
  const Scorer scorer = pattern.scorer();
  const auto sum_band = [&](Window window, int band) {
    const int top = band * band_rows;
    const int rows = std::min(band_rows, pattern.height - top);
    DirectLanes lanes(count);
    for (int channel = 0; channel < pattern.channels; ++channel)
      kernels.add_window(operands_of(pattern, patch, window, channel, top, rows), lanes);
    DirectSums sums;
    for (int x = 0; x < count; ++x) sums.add(lanes[x]);
    return sums;
  };
  if (bands == 1) {
    parallel_for(std::ssize(windows), threads, [&](std::int64_t i) {
      patch.scores(windows[i].y)[windows[i].x] = scorer(sum_band(windows[i], 0));
    });
    return;
  }
  // Band by band, so that its taps and samples stay in cache from one window to the next.
  std::vector<DirectSums> parts(bands * windows.size());
  parallel_for(std::ssize(parts), threads, [&](std::int64_t i) {
    parts[i] = sum_band(windows[i % windows.size()], static_cast<int>(i / windows.size()));
  });
  for (std::size_t i = 0; i < windows.size(); ++i) {
    for (int band = 1; band < bands; ++band) parts[i].add(parts[band * windows.size() + i]);
    patch.scores(windows[i].y)[windows[i].x] = scorer(parts[i]);
  }
}

void match_directly(const Matching& job, const Pattern& pattern) {
  runs_along_windows(job) ? match_along_windows(job, pattern) : match_along_taps(job, pattern);
}

}  // namespace pixkern::cpu
