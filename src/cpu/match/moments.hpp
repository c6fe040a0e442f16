// What a tile's windows need beside their products with the template: the sums of their centred
// samples and of the squares, a bound on the error of those, and which windows are flat or wild.
#pragma once

#include <optional>
#include <vector>

#include "cpu/match/correlator.hpp"
#include "cpu/match/tile_samples.hpp"

namespace pixkern::cpu {

/// Under a mask, the sums are correlations with it.
class MaskedMoments {
 public:
  MaskedMoments(const Pattern& pattern, TapSpectra<double>& mask, int threads);

  void correlate(const TileSamples& samples);

  /// For each channel, and then for the squares.
  std::vector<Correlator<double>> sums;
  std::optional<Correlator<double>> wilds;

 private:
  const Pattern& pattern_;
  TapSpectra<double>& mask_;
  int threads_;
  Rows<double> spare_;
};

/// Walks down a band of a tile.
class MomentRows {
 public:
  /// `masked` is null without a mask.
  MomentRows(const Pattern& pattern, const FftTiling& tiling, const TileSamples& samples,
             const MaskedMoments* masked, int thread, int top);

  /// The next row, which lacks only its cross terms and its wild score.
  SharedRow next();

 private:
  double error() const;
  void slide_down(int entering, std::optional<int> leaving);
  void slide();
  void read_masked();

  /// For each channel, and then for the squares.
  double* columns(int index) const { return rows_[index] + margin_; }
  double* totals(int index) const { return rows_[pattern_.channels + 1 + index]; }

  const Pattern& pattern_;
  const TileSamples& samples_;
  const MaskedMoments* masked_;
  const SharedKernels kernels_ = match_kernels().shared;
  const int thread_;
  const int top_;
  int y_;
  /// The zeros before the sums of columns.
  const int margin_;
  Rows<double> rows_;
  /// Stand-ins for counts of breaks and of wild samples.
  Rows<std::int32_t> counts_;
  std::optional<BoxSums> breaks_;
  std::optional<BoxSums> wilds_;
  SharedRow row_ = {};
};

}  // namespace pixkern::cpu
