// From sums to scores, and the table of all the vector loops. These are plain loops, which the
// compiler vectorises, so that they can use the formulas in core.
#ifndef __clang__
// These passes would turn the formulas' choices into branches that no vector can take.
#pragma GCC optimize("no-thread-jumps", "no-tree-pre", "no-tree-sink")
#endif

#include "cpu/match/kernels.hpp"

#include <cfloat>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/match/kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/match/direct_sums-inl.hpp"
#include "cpu/match/shared_sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixkern::cpu::HWY_NAMESPACE {
namespace {

void slide_squares(const std::uint8_t* entering, const std::uint8_t* leaving, int count,
                   std::int32_t* HWY_RESTRICT sums) {
  const auto square = [](std::uint8_t value) { return static_cast<std::uint16_t>(value * value); };
  for (int x = 0; x < count; ++x)
    sums[x] += square(entering[x]) - (leaving == nullptr ? 0 : square(leaving[x]));
}

/// Calls `take(x, numerator, energy)` with the totals that include this channel.
HWY_INLINE void with_shares(ByteChannel channel, ByteRow row, ByteTotals totals, int count,
                            auto take) {
  const auto run = [=](auto total) {
    for (int x = 0; x < count; ++x) {
      const auto numerator = channel.numerator<double>(row.cross[x], row.sums[x], row.squares[x]);
      const auto energy = channel.energy<double>(row.sums[x], row.squares[x]);
      take(x, total(totals.numerators + x, numerator), total(totals.energies + x, energy));
    }
  };
  totals.is_empty ? run([](const double* /*earlier*/, double share) { return share; })
                  : run([](const double* earlier, double share) { return *earlier + share; });
}

HWY_FLATTEN void add_shares(ByteChannel channel, ByteRow row, ByteTotals totals, int count) {
  with_shares(channel, row, totals, count, [=](int x, double numerator, double energy) {
    totals.numerators[x] = numerator;
    totals.energies[x] = energy;
  });
}

HWY_FLATTEN void score_bytes(ByteChannel channel, ByteRow row, ByteTotals totals, ByteScorer scorer,
                             int count, float* HWY_RESTRICT scores) {
  with_shares(channel, row, totals, count, [=](int x, double numerator, double energy) {
    scores[x] = scorer(static_cast<float>(numerator), static_cast<float>(energy));
  });
}

void score_small_grey(ByteChannel channel, ByteRow row, ByteScorer scorer, int count,
                      float* HWY_RESTRICT scores) {
  const auto narrow = [](std::uint32_t total) {
    return static_cast<float>(static_cast<std::int32_t>(total));
  };
  for (int x = 0; x < count; ++x) {
    scores[x] =
        scorer(narrow(channel.numerator<std::uint32_t>(row.cross[x], row.sums[x], row.squares[x])),
               narrow(channel.energy<std::uint32_t>(row.sums[x], row.squares[x])));
  }
}

/// A loop becomes vector code only where its score is a constant.
template <template <Score> class Loop>
auto run_for(Score score, const auto&... arguments) {
  using enum Score;
  constexpr std::array kLoops = {Loop<cc>::run,   Loop<ncc>::run, Loop<zcc>::run,
                                 Loop<zncc>::run, Loop<ssd>::run, Loop<nssd>::run};
  return kLoops[static_cast<int>(score)](arguments...);
}

template <Score kScore>
struct DirectLoop {
  HWY_FLATTEN static void run(Scoring scoring, const DirectLanes& lanes, int count,
                              float* HWY_RESTRICT scores) {
    const Scorer scorer(kScore, scoring.whole, scoring.summary);
    for (int x = 0; x < count; ++x) scores[x] = scorer(lanes[x]);
  }
};

void score_lanes(const Scoring& scoring, const DirectLanes& lanes, int count, float* scores) {
  run_for<DirectLoop>(scoring.score, scoring, lanes, count, scores);
}

template <int kChannels>
struct Shared {
  template <Score kScore>
  struct Loop {
    HWY_FLATTEN static int run(Scoring scoring, SharedRow row, int count,
                               float* HWY_RESTRICT scores) {
      const Scorer scorer(kScore, scoring.whole, scoring.summary);
      int doubts = 0;
      for (int x = 0; x < count; ++x) {
        const bool is_flat = row.breaks[x] == 0;
        const auto unless_flat = [&](double value, double flat) { return is_flat ? flat : value; };
        SharedSums<kChannels> window;
        for (int channel = 0; channel < kChannels; ++channel) {
          window.pivots[channel] = unless_flat(row.pivots[channel], row.corners[channel][x]);
          window.sums[channel] = unless_flat(row.sums[channel][x], 0);
        }
        window.squares = unless_flat(row.squares[x], 0);
        window.error = unless_flat(row.error, 0);
        window.cross = row.cross[x];
        window.noise = row.noise;
        // GCC keeps a const struct in memory.
        auto [score, is_trusted] = scorer(window);
        const float tame_score = is_trusted ? score : kDoubt;
        scores[x] = row.wilds[x] == 0 ? tame_score : row.wild_score;
        doubts += is_doubt(scores[x]) ? 1 : 0;
      }
      return doubts;
    }
  };
};

int score_shared(const Scoring& scoring, int channels, const SharedRow& row, int count,
                 float* scores) {
  return channels == 1
             ? run_for<Shared<1>::Loop>(scoring.score, scoring, row, count, scores)
             : run_for<Shared<kMaxChannels>::Loop>(scoring.score, scoring, row, count, scores);
}

template <int kChannels>
HWY_FLATTEN Extremes score_plainly(const TemplateSummary& pattern, const SharedRow& shared,
                                   int count, float* HWY_RESTRICT scores) {
  const SharedRow row = shared;
  const Normaliser<float> normaliser(Score::zncc, 1);
  const double inverse_count = pattern.inverse_count;
  const double factor = inverse_root(pattern.spread);
  // Positive floats order as their bits do, and the compiler will reorder a search among those.
  auto least = std::bit_cast<std::int32_t>(FLT_MAX);
  std::int32_t highest = 0;
  for (int x = 0; x < count; ++x) {
    double wide_spread = row.squares[x];
    for (int channel = 0; channel < kChannels; ++channel)
      wide_spread -= row.sums[channel][x] * row.sums[channel][x] * inverse_count;
    const auto spread = static_cast<float>(wide_spread);
    const auto cross = static_cast<float>(factor * row.cross[x]);
    // Whole pixels that are not all equal have a spread of at least a half.
    const bool is_flat = spread < 0.25F;
    const float score = normaliser(is_flat ? 0 : cross, spread);
    scores[x] = score;
    const auto spread_bits = std::bit_cast<std::int32_t>(is_flat ? FLT_MAX : spread);
    const auto score_bits = std::bit_cast<std::int32_t>(score);
    least = spread_bits < least ? spread_bits : least;
    highest = score_bits > highest ? score_bits : highest;
  }
  return {std::bit_cast<float>(least), std::bit_cast<float>(highest)};
}

MatchKernels all_match_kernels() {
  return {{slide_squares, add_shares, score_bytes, score_small_grey},
          {add_windows<false>, add_window<false>, score_lanes},
          {add_windows<true>, add_window<true>, score_lanes},
          {census,
           census_of_bytes,
           mark_wilds,
           mark_breaks,
           slide_moments_down,
           slide_bytes_down,
           slide_moments_along,
           score_shared,
           score_plainly<1>,
           score_plainly<kMaxChannels>,
           {{centre<float>, centre_bytes<float>, split_parts<float>},
            {centre<double>, centre_bytes<double>, split_parts<double>}}}};
}

}  // namespace
}  // namespace pixkern::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixkern::cpu {

HWY_EXPORT(all_match_kernels);

MatchKernels match_kernels() { return HWY_DYNAMIC_DISPATCH(all_match_kernels)(); }

}  // namespace pixkern::cpu
#endif
