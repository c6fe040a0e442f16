// Keeps a transform's rounding errors from showing, on every back end.
//
// Those errors are relative to a tile's largest sample, and reach all its outputs. They show where
// a window holds only far smaller samples, or zeros. Such a window leaves two traces that are cheap
// to find: a quiet cell of 2x2 samples, and a faint output. A tile with both is suspect, and an
// Inspector then judges each of its windows. So is a tile with a NaN, which is transformed as a 0.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/correlation.hpp"

namespace pixkern {

/// What a tile's samples are like. Magnitudes are the bits of floats, which order NaN above all.
struct Survey {
  static constexpr std::uint32_t kSign = 0x80000000;

  /// Returns the magnitude, of which each cell passes its largest to `add_cell`.
  PIXKERN_PORTABLE std::uint32_t add_sample(float sample) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &sample, sizeof bits);
    highest_bits = larger(highest_bits, bits);
    return bits & ~kSign;
  }

  PIXKERN_PORTABLE void add_cell(std::uint32_t magnitude) { add({magnitude, magnitude}); }

  PIXKERN_PORTABLE void add(const Survey& other) {
    loudest = larger(loudest, other.loudest);
    quietest = quietest < other.quietest ? quietest : other.quietest;
    highest_bits = larger(highest_bits, other.highest_bits);
    is_suspect |= other.is_suspect;
  }

  PIXKERN_PORTABLE float peak() const {
    float value = 0;
    std::memcpy(&value, &loudest, sizeof value);
    return value;
  }

  PIXKERN_PORTABLE static std::uint32_t larger(std::uint32_t a, std::uint32_t b) {
    return a > b ? a : b;
  }

  std::uint32_t loudest = 0;
  std::uint32_t quietest = ~kSign;
  std::uint32_t highest_bits = 0;
  std::uint32_t is_suspect = 0;
};

/// The kinds of sample. Each word has a bit for each of several windows: whether it holds one.
struct alignas(16) Kinds {
  PIXKERN_PORTABLE void add(const Kinds& other) {
    high |= other.high;
    low |= other.low;
    weak |= other.weak;
    nan |= other.nan;
  }

  /// Loud, and positive or negative.
  unsigned high;
  unsigned low;
  /// Neither 0 nor strong.
  unsigned weak;
  unsigned nan;
};

/// What becomes of those windows' outputs. The rest stay.
struct Verdicts {
  template <class Pixel>
  PIXKERN_PORTABLE static Pixel nan_as() {
    if constexpr (std::is_floating_point_v<Pixel>) return NAN;
    return 0;
  }

  unsigned nan;
  unsigned zero;
  unsigned sum_again;
};

/// Judges the outputs of a suspect tile.
struct Inspector {
  /// `windows` has the bits of those that hold the sample.
  PIXKERN_PORTABLE Kinds kinds_of(float sample, unsigned windows) const {
    const bool is_weak = sample != 0 && std::abs(sample) < least_strong;
    return {sample >= least_loud ? windows : 0, sample <= -least_loud ? windows : 0,
            is_weak ? windows : 0, std::isnan(sample) ? windows : 0};
  }

  PIXKERN_PORTABLE bool doubts(float output) const { return std::abs(output) < least_trusted; }

  /// `doubtful` has the bits of the outputs that it doubts.
  PIXKERN_PORTABLE Verdicts judge(const Kinds& kinds, unsigned doubtful) const {
    // Loud samples of both signs may cancel, and leave direct sums as doubtful.
    const unsigned cancelled = kinds.high & kinds.low;
    const unsigned excused = cancelled | (keeps_fringe ? kinds.weak : 0);
    const unsigned sound = (kinds.high | kinds.low) & (excused | ~doubtful);
    const unsigned unsound = ~(sound | kinds.nan);
    return {kinds.nan, unsound & ~kinds.weak, unsound & kinds.weak};
  }

  /// The transform's errors are small beside a loud sample.
  float least_loud = 0;
  /// A strong sample is loud, and makes its output trusted under any tap but 0.
  float least_strong = 0;
  /// It is 0 unless the outputs are floats, and no tap is negative.
  float least_trusted = 0;
  /// Whether doubtful outputs that may be more than 0 stay, if their windows are loud.
  bool keeps_fringe = false;
};

class Guard {
 public:
  /// One that leaves all sums as they are.
  explicit Guard(bool surveys) : needs_survey(surveys) {}

  explicit Guard(const Correlation& job)
      : may_spoil(job.transform_may_show()),
        needs_survey(may_spoil || (!job.is_exact() && lowest_of(job.input.type) < 0)),
        is_exact_(job.is_exact()),
        has_negative_taps_(job.taps.lowest < 0),
        heeds_quiet_(may_spoil && job.method != Method::fft),
        keeps_fringe_(!job.taps.separable()),
        weight_(static_cast<float>(job.taps.weight / job.early_divisor())) {
    if (has_negative_taps_ || job.output.type != PixelType::float32) return;
    const Taps& taps = job.taps;
    const double doubt = keeps_fringe_ ? 0x1p-20 : 0x1p-16;
    trusted_share_ = doubt * taps.weight / taps.divisor;
    // Under the least tap, a strong sample passes the doubt by more than the error bound.
    strong_share_ = static_cast<float>(
        std::clamp(4 * doubt * taps.weight / taps.least_magnitude, double{kLoudShare}, 2.0));
  }

  /// A sum below this makes its tile suspect.
  PIXKERN_PORTABLE float faint_level(const Survey& survey) const {
    const bool has_quiet_cell = survey.loudest > survey.quietest + (kRangeBits << kExponentShift);
    return heeds_quiet_ && has_quiet_cell ? 2 * kLoudShare * weight_ * survey.peak() : 0;
  }

  /// Whether all of the tile must be summed again.
  PIXKERN_PORTABLE bool is_spoiled(const Survey& survey) const {
    const bool is_unsafe = survey.loudest > kOne + kSafeRange || survey.loudest < kOne - kSafeRange;
    return may_spoil && survey.loudest != 0 && is_unsafe;
  }

  /// For a suspect tile, or several that are taken as one.
  PIXKERN_PORTABLE Inspector inspector(const Survey& survey) const {
    if (!heeds_quiet_) return {};
    const float peak = survey.peak();
    return {kLoudShare * peak, strong_share_ * peak, static_cast<float>(trusted_share_ * peak),
            keeps_fringe_};
  }

  /// No true sum is below this.
  PIXKERN_PORTABLE float floor_for(const Survey& survey) const {
    return has_negative_taps_ || survey.highest_bits > Survey::kSign ? -INFINITY : 0;
  }

  /// Takes from a sum the error that is known to be one.
  template <class Real>
  PIXKERN_PORTABLE Real settled(Real sum, Real floor) const {
    if constexpr (std::is_same_v<Real, double>) {
      // Rounds to a whole number, which is never -0.
      constexpr double kShifter = 0x3p51;
      if (is_exact_) return sum + kShifter - kShifter;
    }
    return sum <= floor ? 0 : sum;
  }

  bool may_spoil = false;
  bool needs_survey;

 private:
  static constexpr int kExponentShift = 23;
  static constexpr std::uint32_t kOne = 127 << kExponentShift;
  /// What a tile may span, as a photograph in linear light does.
  static constexpr std::uint32_t kRangeBits = 12;
  static constexpr float kLoudShare = 1.0F / (1 << kRangeBits);
  /// Within 2^60 of 1, no sum overflows or loses bits to denormals.
  static constexpr std::uint32_t kSafeRange = 60 << kExponentShift;

  bool is_exact_ = false;
  bool has_negative_taps_ = true;
  bool heeds_quiet_ = false;
  /// Direct sums of a separable blur are cheap, so its faint fringe is worth redoing.
  bool keeps_fringe_ = false;
  float weight_ = 0;
  // Of a tile's peak.
  float strong_share_ = kLoudShare;
  double trusted_share_ = 0;
};

}  // namespace pixkern
