// Scores from sums that a tile's windows share: transforms for the products, and sliding sums for
// the moments. Their errors grow with the tile's largest sample, so the Scorer may doubt a quiet
// window. Each remedy is taken while direct sums of the doubted windows would cost more:
//
// 1. Transform in doubles, rather than floats.
// 2. Take only the samples near the level of one doubted window. That settles the windows like it,
//    beside a border of zeros, a no-data value or a star.
// 3. Sum the rest directly.
#include <atomic>
#include <optional>
#include <vector>

#include "cpu/fft_choice.hpp"
#include "cpu/match/algorithms.hpp"
#include "cpu/match/moments.hpp"

namespace pixkern::cpu {
namespace {

/// Whether its rows may do without a verdict for each window.
bool may_score_plainly(const Pattern& pattern) {
  return pattern.score == Score::zncc && pattern.whole.pixels && !pattern.has_holes() &&
         pattern.scorer().is_defined();
}

/// What all tiles share.
struct FftPlan {
  FftPlan(const Pattern& pattern, const FftTiling& tiling, double steps_per_window)
      : floats(pattern, tiling, TapKind::centred),
        doubles(pattern, tiling, TapKind::centred),
        mask(pattern, tiling, TapKind::mask),
        most_doubts(static_cast<std::int64_t>(steps_per_window * columns_of(tiling.x, {}) *
                                              tiling.y.outputs_from(0) / window_cost(pattern))) {}

  TapSpectra<float> floats;
  TapSpectra<double> doubles;
  TapSpectra<double> mask;
  /// So many take as long to sum directly as another pass over their tile.
  std::int64_t most_doubts;
};

/// Takes one tile after another, each on `threads` threads.
class TileMatcher {
 public:
  TileMatcher(const Matching& job, const Pattern& pattern, FftPlan& plan, int threads)
      : pattern_(pattern),
        plan_(plan),
        tiling_(plan.floats.tiling),
        threads_(threads),
        samples_(job, pattern, tiling_, threads) {
    if (pattern.has_holes()) masked_.emplace(pattern, plan.mask, threads);
  }

  void run(const FftTile& tile) {
    samples_.load(
        {tile.image, tile.x, tile.y, columns_of(tiling_.x, tile), tiling_.y.outputs_from(tile.y)});
    // Under a mask most of the transforms take doubles anyway.
    if (masked_ || is_too_quiet_for_floats() || !score(floats_, plan_.floats, Pass::trial))
      score(doubles_, plan_.doubles, Pass::whole);
    list_doubts();
    if (doubts_.empty()) return;
    samples_.fill_patch();
    constexpr int kMostMisses = 3;
    for (int misses = 0; misses < kMostMisses && std::ssize(doubts_) > plan_.most_doubts;) {
      const std::int64_t before = std::ssize(doubts_);
      samples_.narrow(limits_round(doubts_[before * (misses + 1) / (kMostMisses + 1)]));
      score(doubles_, plan_.doubles, Pass::doubts);
      list_doubts();
      if (before - std::ssize(doubts_) <= plan_.most_doubts) ++misses;
    }
    score_windows(pattern_, samples_.patch, doubts_, threads_);
  }

 private:
  enum class Pass {
    trial,   // Of all windows, but it gives up at too many doubts.
    whole,   // Of all windows.
    doubts,  // Of those in doubt, after the samples have been narrowed.
  };

  /// A bound on the square of a correlation's error, as SharedSums takes it.
  template <class Real>
  double noise() const {
    const double largest_error = transform_error<Real>(pattern_.summary.count) * samples_.peak;
    return largest_error * largest_error * pattern_.channels;
  }

  /// Foretells the trial from a grid of windows. A wrong guess costs only time.
  bool is_too_quiet_for_floats() const {
    constexpr int kSpacing = 32;
    const Scorer scorer = pattern_.scorer();
    const Tile& windows = samples_.patch.windows();
    // The quietest windows lie between those on the grid.
    const double float_noise = 1.25 * noise<float>();
    std::int64_t doubts = 0;
    for (int y = kSpacing / 2; y < windows.rows; y += kSpacing) {
      for (int x = kSpacing / 2; x < windows.samples; x += kSpacing) {
        SharedSums<kMaxChannels> window = samples_.sketch(x, y);
        window.noise = float_noise;
        if (!scorer(window).is_trusted) doubts += std::int64_t{kSpacing} * kSpacing;
        if (doubts > plan_.most_doubts) return true;
      }
    }
    return false;
  }

  /// Returns whether the doubts that remain are few.
  template <class Real>
  bool score(std::optional<Correlator<Real>>& kept, TapSpectra<Real>& taps, Pass pass) {
    Correlator<Real>& products = kept ? *kept : kept.emplace(taps, threads_);
    const Patch<double>& patch = samples_.patch;
    const double unit = unit_for(samples_.peak);
    products.run(patch.width(), patch.height(), unit,
                 [&](int /*thread*/, int channel, int y, Real* out) {
                   samples_.centre(channel, y, unit, out);
                 });
    if (masked_) masked_->correlate(samples_);
    doubt_count_ = 0;
    const int rows = band_rows();
    const int bands = divide_up(patch.windows().rows, rows);
    parallel_for(threads_, threads_, [&](std::int64_t thread) {
      for (auto band = static_cast<int>(thread); band < bands; band += threads_) {
        score_band(products, pass, static_cast<int>(thread), band * rows,
                   std::min((band + 1) * rows, patch.windows().rows));
      }
    });
    return doubt_count_ <= plan_.most_doubts;
  }

  /// Sliding sums start afresh in each band, which must not depend on the threads, lest bits do.
  int band_rows() const {
    constexpr std::int64_t kEnoughTasks = 16;
    constexpr int kLeastRows = 64;
    const auto bands = static_cast<int>(
        is_too_large_to_own(tiling_) ? kEnoughTasks : divide_up(kEnoughTasks, tiling_.count));
    return std::max(
        {divide_up(samples_.patch.windows().rows, bands), pattern_.height / 2, kLeastRows});
  }

  template <class Real>
  void score_band(const Correlator<Real>& products, Pass pass, int thread, int top, int end) {
    const int count = samples_.patch.windows().samples;
    MomentRows moments(pattern_, tiling_, samples_, masked_ ? &*masked_ : nullptr, thread, top);
    const Rows<double> cross(1, 2 * tiling_.x.step);
    std::vector<float> fresh(pass == Pass::doubts ? count : 0);
    for (int y = top; y < end && (pass != Pass::trial || doubt_count_ <= plan_.most_doubts); ++y) {
      prefetch(samples_.patch.upcoming_scores(y + kRowsAhead), count);
      products.read(thread, y, cross[0]);
      SharedRow row = moments.next();
      row.cross = cross[0];
      row.noise = noise<Real>();
      row.wild_score = pass == Pass::doubts ? kDoubt : NAN;
      float* scores = samples_.patch.scores(y);
      if (pass != Pass::doubts && try_plainly(row, scores)) continue;
      doubt_count_ += kernels_.score(pattern_, pattern_.channels, row, count,
                                     fresh.empty() ? scores : fresh.data());
      std::transform(fresh.begin(), fresh.end(), scores, scores,
                     [](float next, float score) { return is_doubt(score) ? next : score; });
    }
  }

  /// Most rows of whole pixels need no verdict for each window: if the Scorer trusts the quietest,
  /// it trusts the rest. Returns whether the scores stand.
  bool try_plainly(const SharedRow& row, float* scores) const {
    // A perfect match is held to more.
    constexpr float kImperfect = 0.999F;
    if (!may_score_plainly(pattern_) || !samples_.has_exact_sums()) return false;
    const auto kernel =
        pattern_.channels == 1 ? kernels_.score_grey_plainly : kernels_.score_plainly;
    const Extremes extremes =
        kernel(pattern_.summary, row, samples_.patch.windows().samples, scores);
    // Its spread is what is left of squares that may be far larger, after a few roundings.
    const SharedSums<1> quietest = {.pivots = {},
                                    .sums = {},
                                    .squares = extremes.least_spread,
                                    .error = 0x1p-49 * samples_.largest_squares(),
                                    .cross = 0,
                                    .noise = row.noise};
    return extremes.highest_score < kImperfect && pattern_.scorer()(quietest).is_trusted;
  }

  void list_doubts() {
    doubts_.clear();
    const Tile& windows = samples_.patch.windows();
    for (int y = 0; y < windows.rows && std::ssize(doubts_) < doubt_count_; ++y) {
      const float* scores = samples_.patch.scores(y);
      if (std::count_if(scores, scores + windows.samples, is_doubt) == 0) continue;
      for (int x = 0; x < windows.samples; ++x) {
        if (is_doubt(scores[x])) doubts_.push_back({x, y});
      }
    }
  }

  /// Wide enough for many other windows, and narrow enough for the errors to be small beside this
  /// one's contrast.
  Ranges limits_round(Window window) const {
    constexpr double kWidening = 128;
    Ranges limits;
    double contrast = 0;
    for (int channel = 0; channel < pattern_.channels; ++channel) {
      Range& range = limits[channel];
      for (int y = 0; y < pattern_.height; ++y) {
        const double* samples = samples_.patch.row(channel, window.y + y) + window.x;
        for (int x = 0; x < pattern_.width; ++x) {
          if (!pattern_.keeps(x, y)) continue;
          range = {std::min(range.lowest, samples[x]), std::max(range.highest, samples[x])};
        }
      }
      contrast = std::max(contrast, range.highest - range.lowest);
    }
    for (Range& range : limits)
      range = {range.lowest - kWidening * contrast, range.highest + kWidening * contrast};
    return limits;
  }

  const Pattern& pattern_;
  FftPlan& plan_;
  const FftTiling& tiling_;
  const int threads_;
  const SharedKernels kernels_ = match_kernels().shared;
  TileSamples samples_;
  std::optional<Correlator<float>> floats_;
  std::optional<Correlator<double>> doubles_;
  std::optional<MaskedMoments> masked_;
  /// Of the last pass. After narrowing, it includes settled windows that have become wild.
  std::atomic<std::int64_t> doubt_count_ = 0;
  std::vector<Window> doubts_;
};

FftChoice choose_tiles(const Matching& job, const Pattern& pattern) {
  // The samples, the planes and the spectra all lie on fresh pages.
  constexpr double kScratchCost = 1500;
  FftChoice choice =
      cpu::choose_tiles(pattern.width, pattern.height, job.output.shape, {true, kScratchCost});
  // Each channel goes forward, and their sum comes back. A mask adds a round trip for each moment.
  const int channels = pattern.channels;
  const double round_trips = (channels + 1) * (pattern.has_holes() ? 1.5 : 0.5);
  const double scoring = may_score_plainly(pattern) ? 40 : 100;
  const double moments = job.input.type == PixelType::uint8 ? 35 : 60;
  choice.cost = scoring + moments * channels + choice.cost * round_trips * steps_per_fft_cost();
  return choice;
}

}  // namespace

double fft_cost(const Matching& job, const Pattern& pattern) {
  return choose_tiles(job, pattern).cost;
}

void match_by_fft(const Matching& job, const Pattern& pattern) {
  const FftChoice choice = choose_tiles(job, pattern);
  const FftTiling& tiling = choice.tiling;
  FftPlan plan(pattern, tiling, choice.cost);
  const int threads = threads_for(choice.cost * static_cast<double>(job.output.shape.samples()));
  for_each_in_teams(tiling.count, threads, is_too_large_to_own(tiling),
                    [&](int members, auto for_each) {
                      TileMatcher matcher(job, pattern, plan, members);
                      for_each([&](std::int64_t index) { matcher.run(tiling.tile(index)); });
                    });
}

}  // namespace pixkern::cpu
