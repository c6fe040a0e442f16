#include "cpu/match/tile_samples.hpp"

#include <cfloat>
#include <vector>

#include "cpu/tile_transform.hpp"

namespace pixkern::cpu {

TileSamples::TileSamples(const Matching& job, const Pattern& pattern, const FftTiling& tiling,
                         int threads)
    : patch(job, columns_of(tiling.x, {}), tiling.y.outputs_from(0)),
      pattern_(pattern),
      tiling_(tiling),
      threads_(threads) {}

void TileSamples::mark(Marks& marks, int rows, auto mark_row) {
  if (!marks.is_needed) return;
  const Rows<std::uint8_t>& plane =
      marks.rows ? *marks.rows : marks.rows.emplace(tiling_.y.inputs_from(0), patch.pitch());
  share_blocks(rows, threads_, [&](int /*thread*/, int top) {
    for (int y = top; y < std::min(top + kBlockLines, rows); ++y) {
      std::fill_n(plane[y], patch.width(), 0);
      for (int channel = 0; channel < pattern_.channels; ++channel) mark_row(channel, y, plane[y]);
    }
  });
}

void TileSamples::take_census(const Ranges& limits, bool loads_rows) {
  std::vector<std::array<Census, kMaxChannels>> parts(threads_);
  share_blocks(patch.height(), threads_, [&](int thread, int top) {
    for (int y = top; y < std::min(top + kBlockLines, patch.height()); ++y) {
      if (loads_rows) {
        prefetch(patch.upcoming_samples(y + kRowsAhead), patch.width());
        patch.load_row(y);
      }
      for (int channel = 0; channel < pattern_.channels; ++channel) {
        parts[thread][channel].add(
            kernels_.census(patch.row(channel, y), limits[channel], patch.width()));
      }
    }
  });
  peak = 0;
  wilds_.is_needed = false;
  for (int channel = 0; channel < pattern_.channels; ++channel) {
    Census total;
    for (const auto& part : parts) total.add(part[channel]);
    wilds_.is_needed |= total.has_wild;
    Range& range = ranges[channel];
    range = total.tame.lowest <= total.tame.highest ? total.tame : Range{0, 0};
    const double middle = (range.lowest + range.highest) / 2;
    range.pivot = pattern_.whole.pixels ? std::rint(middle) : middle;
    peak = std::max({peak, range.highest - range.pivot, range.pivot - range.lowest});
  }
  mark(wilds_, patch.height(), [&](int channel, int y, std::uint8_t* marks) {
    kernels_.mark_wilds(patch.row(channel, y), ranges[channel], patch.width(), marks);
  });
}

void TileSamples::load(const Tile& tile) {
  Ranges finite;
  finite.fill({-DBL_MAX, DBL_MAX});
  patch.move_to(tile);
  take_census(finite, true);
  breaks_.is_needed = !has_exact_sums();
  const int right = pattern_.width - break_width();
  const int down = pattern_.height - break_height();
  mark(breaks_, patch.height() - down, [&](int channel, int y, std::uint8_t* marks) {
    kernels_.mark_breaks(patch.row(channel, y), patch.row(channel, y + down), right,
                         patch.width() - right, marks);
  });
}

void TileSamples::narrow(const Ranges& limits) {
  // Flat windows are never left in doubt.
  breaks_.is_needed = false;
  take_census(limits, false);
}

bool TileSamples::has_exact_sums() const {
  // Up to here, the errors of a transform's sums and of the spread are far below a half too.
  constexpr double kLargestSquares = 0x1p44;
  return pattern_.whole.pixels &&
         pattern_.area() * pattern_.channels * peak * peak <= kLargestSquares;
}

}  // namespace pixkern::cpu
