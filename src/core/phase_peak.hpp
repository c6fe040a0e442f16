// The stages of phase correlation that lead from two spectra to a shift.
#pragma once

#include <cfloat>
#include <cmath>

#include "core/phase_stage.hpp"

namespace pixkern::phase {

/// Two half spectra for each pair. `Cross` turns those of its pictures into two weightings of their
/// cross-spectrum.
struct Spectra {
  /// In cycles a pixel.
  PIXKERN_PORTABLE float frequency_x(int x) const {
    return static_cast<float>(x) / static_cast<float>(width);
  }
  PIXKERN_PORTABLE float frequency_y(int y) const {
    return static_cast<float>(signed_index(y, sharp.height)) / static_cast<float>(sharp.height);
  }
  /// The columns of the whole spectrum that one stands for.
  PIXKERN_PORTABLE float columns_in(int x) const { return x == 0 || 2 * x == width ? 1 : 2; }
  /// Moves the surface's point at `shift` to the origin.
  PIXKERN_PORTABLE Phasor phasor(const Run& run, const Shift& shift) const {
    return {run, frequency_y(run.y) * static_cast<float>(shift.dy),
            frequency_x(1) * static_cast<float>(shift.dx)};
  }

  /// Phases alone, up to high frequencies: a narrow peak, which stands out.
  Planes<Bin> sharp;
  /// Strong and low frequencies, which noise and aliasing spare: a peak in the right place.
  Planes<Bin> smooth;
  int width;
};

struct Cross {
  /// Of the Gaussian weights, in cycles a pixel. The smooth one is the other's eighth power.
  static constexpr float kSmoothSigma = 0.08F;
  static constexpr float kSharpVariance = 8 * kSmoothSigma * kSmoothSigma;
  /// The power of a bin that holds only rounding error, and so has no phase, is below this.
  static constexpr float kNoisePower = 1e-10F;

  PIXKERN_PORTABLE void operator()(const Run& run) const {
    Bin* sharp = spectra.sharp.row(run.picture, run.y);
    Bin* smooth = spectra.smooth.row(run.picture, run.y);
    const float scale =
        1 / (static_cast<float>(spectra.width) * static_cast<float>(spectra.sharp.height));
    const float fy = spectra.frequency_y(run.y);
    for (int x = run.first; x < run.end; x += run.step) {
      const Bin cross = smooth[x] * sharp[x].conjugate() * scale;
      const float power = cross.magnitude() + kNoisePower;
      const float fx = spectra.frequency_x(x);
      const float weight =
          x == 0 && run.y == 0 ? 0 : expf((fx * fx + fy * fy) * (-0.5F / kSharpVariance));
      const float fourth = (weight * weight) * (weight * weight);
      sharp[x] = cross * (weight / power);
      smooth[x] = cross * (fourth * fourth / sqrtf(power));
    }
  }

  Spectra spectra;
};

/// Takes the whole shift from the highest point of the correlation surface.
struct FindPeak {
  struct Total {
    /// Ties go to the first in row order.
    PIXKERN_PORTABLE void add(const Total& other) {
      const bool is_earlier = other.y < y || (other.y == y && other.x < x);
      if (other.height > height || (other.height == height && is_earlier)) *this = other;
    }

    float height = -FLT_MAX;
    int x = 0;
    int y = 0;
  };

  PIXKERN_PORTABLE Total operator()(const Run& run) const {
    const float* row = surface.row(run.picture, run.y);
    Total peak;
    for (int x = run.first; x < run.end; x += run.step) peak.add({row[x], x, run.y});
    return peak;
  }

  PIXKERN_PORTABLE void finish(int pair, const Total& peak) const {
    estimates[pair].whole_x = signed_index(peak.x, surface.width);
    estimates[pair].whole_y = signed_index(peak.y, surface.height);
  }

  Planes<float> surface;
  Estimate* estimates;
};

/// One Newton step up the continuous surface, the sum of Re(smooth(f) exp(2 pi i f . shift)).
struct Climb {
  /// The surface's gradient over 2 pi, and its Hessian over -(2 pi)^2.
  struct Total {
    PIXKERN_PORTABLE void add(const Total& other) {
      x += other.x;
      y += other.y;
      xx += other.xx;
      xy += other.xy;
      yy += other.yy;
    }

    float x = 0;
    float y = 0;
    float xx = 0;
    float xy = 0;
    float yy = 0;
  };

  PIXKERN_PORTABLE Total operator()(const Run& run) const {
    const Bin* row = spectra.smooth.row(run.picture, run.y);
    const float fy = spectra.frequency_y(run.y);
    Phasor phasor = spectra.phasor(run, estimates[run.picture].rest);
    Total total;
    for (int x = run.first; x < run.end; x += run.step) {
      const auto [re, im] = row[x] * phasor.next() * spectra.columns_in(x);
      const float fx = spectra.frequency_x(x);
      total.add({-fx * im, -fy * im, fx * fx * re, fx * fy * re, fy * fy * re});
    }
    return total;
  }

  PIXKERN_PORTABLE void finish(int pair, const Total& total) const {
    // The damping holds still an axis along which nothing varies.
    const double damping = 1e-4 * (total.xx + total.yy);
    const double xx = total.xx + damping;
    const double yy = total.yy + damping;
    const double xy = total.xy;
    const double divisor = kTwoPi * (xx * yy - xy * xy);
    if (damping <= 0 || divisor <= 0) return;  // This is no peak.
    Shift& rest = estimates[pair].rest;
    rest.dx += fmin(fmax((yy * total.x - xy * total.y) / divisor, -1.0), 1.0);
    rest.dy += fmin(fmax((xx * total.y - xy * total.x) / divisor, -1.0), 1.0);
  }

  Spectra spectra;
  Estimate* estimates;
};

/// The response: the weighted mean cosine between each phase and the one that the shift predicts.
struct Respond {
  struct Total {
    PIXKERN_PORTABLE void add(const Total& other) {
      agreement += other.agreement;
      weight += other.weight;
    }

    float agreement = 0;
    float weight = 0;
  };

  PIXKERN_PORTABLE Total operator()(const Run& run) const {
    const Bin* row = spectra.sharp.row(run.picture, run.y);
    Phasor phasor = spectra.phasor(run, estimates[run.picture].rest);
    Total total;
    for (int x = run.first; x < run.end; x += run.step) {
      const Bin bin = row[x] * phasor.next() * spectra.columns_in(x);
      total.add({bin.re, bin.magnitude()});
    }
    return total;
  }

  PIXKERN_PORTABLE void finish(int pair, const Total& total) const {
    estimates[pair].rest.response =
        total.agreement > 0 ? fminf(total.agreement / total.weight, 1) : 0;
  }

  Spectra spectra;
  Estimate* estimates;
};

}  // namespace pixkern::phase
