// One tile's correlation with fixed taps, summed over channels, in floats or in doubles.
#pragma once

#include <cmath>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "cpu/match/pattern.hpp"
#include "cpu/tile_transform.hpp"

namespace pixkern::cpu {

/// A power of two near `magnitude`. Dividing by it keeps floats in range, and rounds nothing.
inline double unit_for(double magnitude) {
  return std::isnormal(magnitude) ? std::ldexp(1.0, std::ilogb(magnitude)) : 1;
}

enum class TapKind {
  centred,  // A plane for each channel of the template.
  mask,     // One plane of 0 and 1.
};

/// The taps' spectra, which all tiles share. The first that needs them makes them.
template <class Real>
class TapSpectra {
 public:
  TapSpectra(const Pattern& pattern, const FftTiling& cut, TapKind kind)
      : tiling(cut),
        channels(kind == TapKind::mask ? 1 : pattern.channels),
        unit(kind == TapKind::mask ? 1 : unit_for(std::sqrt(pattern.summary.spread))),
        pattern_(pattern),
        kind_(kind) {}

  /// Returns the transforms that made them.
  const Transforms<Real>& make(int threads) {
    const std::scoped_lock lock(mutex_);
    const Transforms<Real>& transforms = transforms_ ? *transforms_ : transforms_.emplace(tiling);
    for (auto channel = static_cast<int>(spectra.size()); channel < channels; ++channel) {
      const auto tap = [&](int x, int y) {
        if (kind_ == TapKind::mask) return pattern_.keeps(x, y) ? 1.0 : 0.0;
        return pattern_.summary.centred(pattern_.row(channel, y)[x], channel);
      };
      spectra.emplace_back(transforms, pattern_.width, pattern_.height, tap, unit, threads);
    }
    return transforms;
  }

  const FftTiling tiling;
  const int channels;
  /// The spectra are of the taps in multiples of this.
  const double unit;
  std::vector<Spectrum<Real>> spectra;

 private:
  const Pattern& pattern_;
  const TapKind kind_;
  std::optional<Transforms<Real>> transforms_;
  std::mutex mutex_;
};

/// Takes one tile after another, each on `threads` threads.
template <class Real>
class Correlator {
 public:
  /// Writes a row of one channel's samples.
  using Fill = std::function<void(int thread, int channel, int y, Real* samples)>;

  Correlator(TapSpectra<Real>& taps, int threads) : taps_(taps), transforms_(taps.make(threads)) {
    for (int channel = 0; channel < taps.channels; ++channel)
      planes_.emplace_back(transforms_.height, transforms_.width, Contents::unset);
    for (int thread = 0; thread < threads; ++thread) {
      desks_.push_back(
          {{transforms_, taps.channels}, {1, transforms_.width}, {1, step_ + transforms_.width}});
    }
  }

  /// For `width` by `height` samples, which `fill` gives in multiples of `unit`.
  void run(int width, int height, double unit, const Fill& fill) {
    const auto threads = static_cast<int>(desks_.size());
    scale_ = unit * taps_.unit;
    share_blocks(height, threads, [&](int thread, int top) {
      const Desk& desk = desks_[thread];
      Real* samples = desk.samples[0];
      std::fill(samples + width, samples + step_ + transforms_.width, 0);
      for (int channel = 0; channel < taps_.channels; ++channel) {
        for (int y = top; y < std::min(top + kBlockLines, height); ++y) {
          fill(thread, channel, y, samples);
          join_(samples, samples + step_, 1, transforms_.width, desk.line.parts(0));
          transforms_.rows_forward->run(desk.line[0], planes_[channel][y]);
        }
      }
    });
    for (const ComplexPlane<Real>& plane : planes_) plane.clear(height, transforms_.height);
    share_blocks(transforms_.width, threads,
                 [&](int thread, int x) { desks_[thread].columns.run(planes_, taps_.spectra, x); });
  }

  /// A row of the result. It fills both parts of a whole tile.
  void read(int thread, int y, double* sums) const {
    const ComplexPlane<Real>& line = desks_[thread].line;
    transforms_.rows_inverse->run(planes_[0][y], line[0]);
    split_(line.parts(0), scale_, step_, sums, sums + step_);
  }

 private:
  /// What a thread works in.
  struct Desk {
    ColumnStep<Real> columns;
    ComplexPlane<Real> line;
    Rows<Real> samples;
  };

  const TapSpectra<Real>& taps_;
  const Transforms<Real>& transforms_;
  const int step_ = taps_.tiling.x.step;
  const decltype(FftKernels<Real>::join) join_ = FftKernels<Real>::chosen().join;
  const decltype(TransformKernels<Real>::split) split_ =
      std::get<TransformKernels<Real>>(match_kernels().shared.transforms).split;
  std::vector<ComplexPlane<Real>> planes_;
  std::vector<Desk> desks_;
  double scale_ = 1;
};

}  // namespace pixkern::cpu
