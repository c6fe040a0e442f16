#include "cpu/match/tile_samples.hpp"

#include <cfloat>
#include <vector>

#include "cpu/tile_transform.hpp"

namespace pixkern::cpu {

TileSamples::TileSamples(const Matching& job, const Pattern& pattern, const FftTiling& tiling,
                         int threads)
    : patch(job, columns_of(tiling.x, {}), tiling.y.outputs_from(0), Contents::unset),
      pattern_(pattern),
      tiling_(tiling),
      threads_(threads),
      has_bytes_(job.input.type == PixelType::uint8),
      bytes_(job, columns_of(tiling.x, {}), tiling.y.outputs_from(0), Contents::unset) {}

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
        reads_bytes_ ? bytes_.load_row(y) : patch.load_row(y);
      }
      for (int channel = 0; channel < pattern_.channels; ++channel) {
        parts[thread][channel].add(
            reads_bytes_ ? kernels_.census_of_bytes(bytes_.row(channel, y), patch.width())
                         : kernels_.census(patch.row(channel, y), limits[channel], patch.width()));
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
  bytes_.move_to(tile);
  reads_bytes_ = has_bytes_;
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

void TileSamples::fill_patch() {
  if (!reads_bytes_) return;
  reads_bytes_ = false;
  share_blocks(patch.height(), threads_, [&](int /*thread*/, int top) {
    for (int y = top; y < std::min(top + kBlockLines, patch.height()); ++y) patch.load_row(y);
  });
}

void TileSamples::slide_down(int channel, int entering, std::optional<int> leaving, double* sums,
                             double* squares) const {
  const auto slide = [&](auto kernel, const auto& from, auto centre) {
    kernel(from.row(channel, entering), leaving ? from.row(channel, *leaving) : nullptr, centre,
           from.width(), sums, squares);
  };
  reads_bytes_ ? slide(kernels_.slide_bytes_down, bytes_, byte_pivot(channel))
               : slide(kernels_.slide_down, patch, ranges[channel]);
}

SharedSums<kMaxChannels> TileSamples::sketch(int x, int y) const {
  constexpr int kSide = 8;
  const double weight = pattern_.area() / (kSide * kSide);
  SharedSums<kMaxChannels> window = {};
  for (int channel = 0; channel < pattern_.channels; ++channel) {
    const Range& range = ranges[channel];
    double sum = 0;
    double squares = 0;
    for (std::int64_t down = 0; down < kSide; ++down) {
      const int row = y + static_cast<int>(down * (pattern_.height - 1) / (kSide - 1));
      for (std::int64_t across = 0; across < kSide; ++across) {
        const std::int64_t column = x + across * (pattern_.width - 1) / (kSide - 1);
        const double sample = reads_bytes_ ? bytes_.row(channel, row)[column] - range.pivot
                                           : range.centred(patch.row(channel, row)[column]);
        sum += sample;
        squares += sample * sample;
      }
    }
    window.pivots[channel] = range.pivot;
    window.sums[channel] = weight * sum;
    window.squares += weight * squares;
  }
  return window;
}

bool TileSamples::has_exact_sums() const {
  // Up to here, the errors of a transform's sums and of the spread are far below a half too.
  constexpr double kLargestSquares = 0x1p44;
  return pattern_.whole.pixels && largest_squares() <= kLargestSquares;
}

}  // namespace pixkern::cpu
