// A tile's samples, and which of them take part in the sums that its windows share.
#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "core/fft_tiles.hpp"
#include "cpu/match/box_sums.hpp"
#include "cpu/match/patch.hpp"
#include "cpu/match/pattern.hpp"

namespace pixkern::cpu {

using Ranges = std::array<Range, kMaxChannels>;

/// The errors of shared sums grow with their largest sample. So samples count from the middle of
/// their range, and wild ones, which are outside it, count as 0.
class TileSamples {
 public:
  TileSamples(const Matching& job, const Pattern& pattern, const FftTiling& tiling, int threads);

  /// All finite samples are then tame.
  void load(const Tile& tile);
  /// Only those within the limits are. It needs the patch.
  void narrow(const Ranges& limits);
  /// Bytes are kept as they are, since they then stay in cache. The patch has only its shape until
  /// this is called.
  void fill_patch();

  /// Writes a row of centred samples, in multiples of `unit`.
  template <class Real>
  void centre(int channel, int y, double unit, Real* out) const {
    const auto& kernels = std::get<TransformKernels<Real>>(kernels_.transforms);
    reads_bytes_
        ? kernels.centre_bytes(bytes_.row(channel, y), byte_pivot(channel),
                               static_cast<Real>(1 / unit), patch.width(), out)
        : kernels.centre(patch.row(channel, y), ranges[channel], 1 / unit, patch.width(), out);
  }

  /// Adds a row of centred samples and their squares, and subtracts another.
  void slide_down(int channel, int entering, std::optional<int> leaving, double* sums,
                  double* squares) const;

  /// A guess at a window's moments, from a few of its samples.
  SharedSums<kMaxChannels> sketch(int x, int y) const;

  /// A bound on a window's sum of centred squares.
  double largest_squares() const { return pattern_.area() * pattern_.channels * peak * peak; }
  /// Whether sliding sums of them round nothing, and so tell which windows are flat.
  bool has_exact_sums() const;

  /// Planes of 0 and 1, from row `y` on, unless no window needs them. A window is flat if the box
  /// of break_width() by break_height() at its corner holds no break.
  std::optional<PlaneView<std::uint8_t>> wilds(int y) const { return wilds_.from(y); }
  std::optional<PlaneView<std::uint8_t>> breaks(int y) const { return breaks_.from(y); }
  int break_width() const { return std::max(pattern_.width - 1, 1); }
  int break_height() const { return std::max(pattern_.height - 1, 1); }

  Patch<double> patch;
  Ranges ranges = {};
  /// The largest magnitude of a centred sample.
  double peak = 0;

 private:
  struct Marks {
    std::optional<PlaneView<std::uint8_t>> from(int y) const {
      if (!is_needed || !rows) return std::nullopt;
      return PlaneView<std::uint8_t>{(*rows)[y], (*rows)[1] - (*rows)[0]};
    }

    /// Many jobs never need the memory.
    std::optional<Rows<std::uint8_t>> rows;
    bool is_needed = false;
  };

  int byte_pivot(int channel) const { return static_cast<int>(ranges[channel].pivot); }
  void take_census(const Ranges& limits, bool loads_rows);
  void mark(Marks& marks, int rows, auto mark_row);

  const Pattern& pattern_;
  const FftTiling& tiling_;
  const int threads_;
  const SharedKernels kernels_ = match_kernels().shared;
  const bool has_bytes_;
  Patch<std::uint8_t> bytes_;
  bool reads_bytes_ = false;
  Marks wilds_;
  Marks breaks_;
};

}  // namespace pixkern::cpu
