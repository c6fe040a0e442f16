// The six scores, for every back end.
//
// Each is a numerator, which the normalised ones divide by the roots of the window's and the
// template's energies. There are three ways to those: from exact sums of bytes; from a window's own
// sums in doubles; and from sums that it shares with its neighbours, whose errors are known. The
// last gives a verdict, and a window that it doubts is summed again the second way.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/template_summary.hpp"

namespace pixkern {

/// The last step, for one template. It has no branch, whatever the score.
template <class Real>
class Normaliser {
 public:
  /// Numerators of a score that is not normalised come in that `unit`.
  PIXKERN_PORTABLE Normaliser(Score score, Real template_energy, Real unit = 1)
      : is_defined(is_normalised(score) ? template_energy > 0 : template_energy >= 0),
        least_energy_(score == Score::nssd ? 0 : kLeastEnergy),
        factor_(score == Score::nssd || (is_normalised(score) && is_defined)
                    ? 1 / std::sqrt(template_energy)
                    : 0),
        unit_(is_normalised(score) ? 0 : unit),
        highest_(is_normalised(score) && !is_distance(score) ? kHighestCorrelation : INFINITY),
        lowest_(is_distance(score)     ? 0
                : is_normalised(score) ? -1
                                       : -INFINITY) {}

  /// The numerator must be 0 wherever Cauchy and Schwarz say so. nssd's 0 / 0 becomes its lowest.
  PIXKERN_PORTABLE float operator()(Real numerator, Real window_energy) const {
    const Real scale = factor_ * inverse_root(at_least(window_energy, least_energy_)) + unit_;
    return at_most(at_least(static_cast<float>(numerator * scale), lowest_), highest_);
  }

  /// Whether the template can be searched for.
  bool is_defined;

 private:
  /// Floats cannot tell a copy from a near one, so 1 is left for the caller to give.
  static constexpr float kHighestCorrelation = sizeof(Real) == 4 ? 1 - 0x1p-24F : 1;
  /// Below any but 0 that bytes give to floats, or floats to doubles.
  static constexpr Real kLeastEnergy = sizeof(Real) == 4 ? 0.5 : 0x1p-500;

  Real least_energy_;
  Real factor_;
  Real unit_;
  float highest_;
  float lowest_;
};

/// One channel of a uint8 template. With its taps less kOffset, each score's share is one linear
/// form of three sums over the window. Wide is an int64 or a double, and both are exact.
struct ByteChannel {
  static constexpr int kOffset = 128;

  ByteChannel() = default;
  /// From the template's sum T and sum T^2.
  PIXKERN_PORTABLE ByteChannel(Score score, int count, int sum, int squares) {
    if (is_centred(score)) {
      by_cross = energy_by_squares = count;
      by_sum = kOffset * count - sum;
      centring = -1;
    } else if (is_distance(score)) {
      by_cross = -2;
      by_sum = -2 * kOffset;
      by_squares = 1;
      constant = squares;
    }
    template_energy = energy<std::int64_t>(sum, squares);
  }

  /// From sum S (T - kOffset), sum S and sum S^2. Centred ones come out times the count.
  template <class Wide>
  PIXKERN_PORTABLE Wide numerator(int cross, int sum, int squares) const {
    return add_product(add_product(add_product(Wide(constant), by_squares, squares), by_sum, sum),
                       by_cross, cross);
  }

  template <class Wide>
  PIXKERN_PORTABLE Wide energy(int sum, int squares) const {
    return add_product(add_product(Wide(0), energy_by_squares, squares), centring * sum, sum);
  }

  int by_cross = 1;
  int by_sum = kOffset;
  int by_squares = 0;
  int constant = 0;
  int energy_by_squares = 1;
  int centring = 0;
  std::int64_t template_energy = 0;
};

/// Takes the totals of such shares.
class ByteScorer {
 public:
  PIXKERN_PORTABLE ByteScorer(Score score, int count, float template_energy)
      : normaliser_(score, template_energy,
                    score == Score::zcc && count > 0 ? 1 / static_cast<float>(count) : 1),
        of_copy_(is_normalised(score) && !is_distance(score) && is_defined() ? template_energy
                                                                             : NAN) {}

  PIXKERN_PORTABLE bool is_defined() const { return normaliser_.is_defined; }

  PIXKERN_PORTABLE float operator()(float numerator, float energy) const {
    const float score = normaliser_(numerator, energy);
    const bool has_its_numerator = numerator == of_copy_;
    const bool has_its_energy = energy == of_copy_;
    return has_its_numerator && has_its_energy ? 1 : score;
  }

 private:
  Normaliser<float> normaliser_;
  /// Both terms of a window that scores 1.
  float of_copy_;
};

/// A window's own sums. For a centred score, its samples come less a pivot, which is one of them,
/// and the taps less theirs. So a flat window sums to exactly 0, and little else cancels.
struct DirectSums {
  PIXKERN_PORTABLE void add(bool is_subtracted, int channel, double sample, double tap) {
    products += is_subtracted ? (sample - tap) * (sample - tap) : sample * tap;
    squares += sample * sample;
    sums[channel] += sample;
  }

  PIXKERN_PORTABLE void add(const DirectSums& other) {
    products += other.products;
    squares += other.squares;
    PIXKERN_UNROLL
    for (int channel = 0; channel < kMaxChannels; ++channel) sums[channel] += other.sums[channel];
  }

  double products = 0;
  double squares = 0;
  double sums[kMaxChannels] = {};
};

/// A bound on the error of a correlation by transforms, over the tile's largest sample and the
/// taps' root sum of squares. Under very few taps, the transforms' own noise outweighs what those
/// gather.
template <class Real>
PIXKERN_PORTABLE double transform_error(double taps) {
  constexpr double kTapsOfNoise = 6;
  return (sizeof(Real) == 4 ? 0x1p-20 : 0x1p-49) * std::sqrt(taps + kTapsOfNoise);
}

/// The same for a spread that comes from such correlations with a mask. A pixel's squares add up to
/// at most `largest_square`, and twice as much error again comes through the means.
PIXKERN_PORTABLE double masked_spread_error(double count, double largest_square) {
  return 3 * transform_error<double>(count) * std::sqrt(count) * largest_square;
}

/// Sums that a window has shared with others. Channels past the last hold zeros.
template <int kChannels>
struct SharedSums {
  /// Where they are known to be whole numbers.
  PIXKERN_PORTABLE void round_if_sure() {
    if (error >= 0.5) return;
    PIXKERN_UNROLL
    for (double& sum : sums) sum = std::rint(sum);
    squares = std::rint(squares);
    error = 0;
  }

  /// Any numbers, but whole ones for whole pixels.
  double pivots[kChannels];
  /// Of the samples less those. A window that is known to be flat has zeros here and in `error`,
  /// and one that is known not to be finite has NaN for its squares.
  double sums[kChannels];
  double squares;
  /// A bound on that of the spread which they give.
  double error;
  /// sum S T', which is within sqrt(noise * sum T'^2) of the truth.
  double cross;
  double noise;
};

struct Verdict {
  float score;
  bool is_trusted;
};

/// What is known of a job's numbers from their types.
struct Wholeness {
  static Wholeness of(const Matching& job) {
    const bool pixels = job.input.type != PixelType::float32;
    return {pixels, pixels && job.pattern.type != PixelType::float32};
  }

  bool pixels;
  bool products;
};

/// Scores in doubles. What is the same for all windows enters as limits and factors, and no test
/// waits for another: compilers then make vector code of it.
class Scorer {
 public:
  PIXKERN_PORTABLE Scorer(Score score, Wholeness whole, const TemplateSummary& pattern)
      : score_(score),
        pattern_(pattern),
        energy_(is_centred(score) ? pattern.spread : pattern.squares),
        normaliser_(score, energy_),
        // Whole pixels that are not all equal have a spread of at least a half.
        flat_spread_(whole.pixels ? 0.49 : 0),
        whole_flat_spread_(whole.pixels ? flat_spread_ : -HUGE_VAL),
        exact_variance_(whole.products ? 0.25 : 0),
        void_energy_(energy_ == 0 ? INFINITY : 0),
        has_detail_(pattern.spread == 0 ? 0 : 1) {}

  PIXKERN_PORTABLE bool is_defined() const { return normaliser_.is_defined && pattern_.count > 0; }

  PIXKERN_PORTABLE float operator()(const DirectSums& window, int channels = kMaxChannels) const {
    double numerator = window.products;
    double energy = window.squares;
    if (is_centred(score_)) {
      PIXKERN_UNROLL
      for (int channel = 0; channel < channels; ++channel) {
        numerator -= window.sums[channel] * pattern_.residuals[channel];
        energy -= window.sums[channel] * window.sums[channel] * pattern_.inverse_count;
      }
    }
    return finish(numerator, energy, window.squares);
  }

  template <int kChannels>
  PIXKERN_PORTABLE Verdict operator()(const SharedSums<kChannels>& window) const {
    double spread = window.squares;
    PIXKERN_UNROLL
    for (const double sum : window.sums) spread -= sum * sum * pattern_.inverse_count;
    double error = window.error + kRounding * window.squares;
    const bool is_flat = spread + error <= flat_spread_;
    const bool has_whole_means = spread + error <= whole_flat_spread_;
    spread = is_flat ? 0 : spread;
    error = is_flat ? 0 : error;
    const double cross = is_flat ? 0 : has_detail_ * window.cross;
    const double noise = is_flat ? 0 : has_detail_ * window.noise;

    Terms terms = {cross, spread};
    if (!is_centred(score_)) terms = with_means(window, terms, has_whole_means);
    // `variance` bounds the square of an uncentred numerator's error.
    const double doubt =
        is_distance(score_) ? error + kRounding * (spread + pattern_.spread) : error;
    const double variance = 4 * (doubt * doubt + 4 * noise * pattern_.spread);
    const bool is_exact = !is_centred(score_) && variance < exact_variance_;
    if (is_exact) terms.numerator = std::rint(terms.numerator);
    const float score = finish(terms.numerator, terms.energy, window.squares);

    // A perfect match must score exactly 1.
    const bool may_be_perfect =
        terms.numerator * std::abs(terms.numerator) > (1 - 4 * kShare) * energy_ * terms.energy;
    const double share =
        is_normalised(score_) && !is_distance(score_) && may_be_perfect ? 0x1p-27 : kShare;
    const double allowed = share * terms.energy;
    const bool knows_energy = error <= allowed + (is_distance(score_) ? 0 : void_energy_);
    const bool knows_cross = noise <= share * allowed + void_energy_;
    const bool is_close = variance <= square(kShare * terms.numerator);
    const bool knows_distance = is_exact || is_close;
    const bool knows_numerator = is_distance(score_) ? knows_distance : knows_cross;
    const bool is_known = knows_numerator && (score_ == Score::ssd || knows_energy);
    const bool is_bounded = window.error < INFINITY;
    const bool is_sure = is_known && is_bounded;
    const bool is_nan = std::isnan(window.squares + energy_);
    return {score, is_nan || is_sure};
  }

 private:
  /// What the numerator and the energy may each lose. Together they keep a score within 1e-4.
  static constexpr double kShare = 6e-5;
  /// Of a few steps in doubles.
  static constexpr double kRounding = 0x1p-49;

  struct Terms {
    double numerator;
    double energy;
  };

  PIXKERN_PORTABLE static double square(double value) { return value * value; }

  /// From the terms of zncc to those of a score that is not centred.
  template <int kChannels>
  PIXKERN_PORTABLE Terms with_means(const SharedSums<kChannels>& window, Terms centred,
                                    bool has_whole_means) const {
    Terms means = {0, 0};
    PIXKERN_UNROLL
    for (int channel = 0; channel < kChannels; ++channel) {
      const double rough = window.sums[channel] * pattern_.inverse_count;
      const double residual = has_whole_means ? std::rint(rough) : rough;
      const double mean = window.pivots[channel] + residual;
      // A flat window has no error to excuse the rounding of a distant pivot.
      const double level = has_whole_means ? mean : window.pivots[channel];
      const double gap = (level - pattern_.pivots[channel]) +
                         ((has_whole_means ? 0 : rough) - pattern_.residuals[channel]);
      means.numerator += is_distance(score_) ? gap * gap : mean * pattern_.mean(channel);
      means.energy += mean * mean;
    }
    const double rest = is_distance(score_)
                            ? centred.energy + pattern_.spread - 2 * centred.numerator
                            : centred.numerator;
    return {rest + pattern_.count * means.numerator,
            centred.energy + pattern_.count * means.energy};
  }

  PIXKERN_PORTABLE float finish(double numerator, double energy, double squares) const {
    const bool is_void = !is_distance(score_) && energy <= void_energy_;
    const float score = normaliser_(is_void ? 0 : numerator, energy);
    return squares + energy_ < INFINITY ? score : NAN;
  }

  Score score_;
  const TemplateSummary& pattern_;
  double energy_;
  Normaliser<double> normaliser_;
  double flat_spread_;
  double whole_flat_spread_;
  double exact_variance_;
  /// A window with no more energy than this scores 0.
  double void_energy_;
  double has_detail_;
};

}  // namespace pixkern
