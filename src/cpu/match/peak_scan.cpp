// Each thread scans a band of rows, and keeps its best peaks. The worst of those soon bars nearly
// all scores, so most blocks take one vector test, and memory limits the speed.
#include "cpu/match/peak_scan.hpp"

#include <algorithm>
#include <tuple>

#include "cpu/parallel.hpp"

namespace pixkern::cpu {
namespace {

/// Drops all but the `wanted` best, and leaves the worst of those last.
void keep_best(Peaks& peaks, Score score, int wanted) {
  if (std::ssize(peaks.best) <= wanted) return;
  std::ranges::nth_element(peaks.best, peaks.best.begin() + wanted - 1, {}, [&](const Peak& peak) {
    return std::tuple(-merit_of(score, peak.score), peak.y, peak.x);
  });
  peaks.best.resize(wanted);
  peaks.is_complete = false;
}

class BandScan {
 public:
  BandScan(const ScoreMap& map, const PeakSearch& search)
      : map_(map), wanted_(search.wanted), bar_(search.least_merit) {}

  Peaks run(int top, int end) && {
    constexpr int kBlock = 64;
    for (int y = top; y < end; ++y) {
      visit(0, y);
      for (int left = 1; left < map_.width; left += kBlock) {
        const int right = std::min(left + kBlock, map_.width);
        if (y > 0 && !may_hold_peak(left, right, y)) continue;
        for (int x = left; x < right; ++x) visit(x, y);
      }
    }
    return std::move(peaks_);
  }

 private:
  /// Heeding two neighbours lets it skip plateaus and slopes too.
  bool may_hold_peak(int left, int right, int y) const {
    const float* row = map_.data + y * map_.pitch;
    const float* above = row - map_.pitch;
    const float sign = merit_of(map_.score, 1);
    int found = 0;
    for (int x = left; x < right; ++x) found |= sign * row[x] >= bar_ ? 1 : 0;
    if (found == 0) return false;
    found = 0;
    for (int x = left; x < right; ++x) {
      const float merit = sign * row[x];
      const auto yields = [&](float other) { return sign * other >= merit ? 0 : 1; };
      found |= (merit >= bar_ ? 1 : 0) & yields(row[x - 1]) & yields(above[x]);
    }
    return found != 0;
  }

  void visit(int x, int y) {
    const bool passes = merit_of(map_.score, map_.data[y * map_.pitch + x]) >= bar_;
    if (!passes || !map_.is_peak(x, y)) return;
    peaks_.best.push_back(map_.peak(x, y));
    if (std::ssize(peaks_.best) < 2 * std::int64_t{wanted_}) return;
    keep_best(peaks_, map_.score, wanted_);
    // A later peak loses a tie.
    bar_ = std::nextafter(merit_of(map_.score, peaks_.best.back().score), INFINITY);
  }

  const ScoreMap map_;
  const int wanted_;
  float bar_;
  Peaks peaks_ = {.best = {}, .is_complete = true};
};

}  // namespace

Peaks scan_for_peaks(const ScoreMap& map, const PeakSearch& search, int threads) {
  std::vector<Peaks> bands(threads);
  parallel_for(threads, threads, [&](std::int64_t band) {
    bands[band] = BandScan(map, search)
                      .run(static_cast<int>(band * map.height / threads),
                           static_cast<int>((band + 1) * map.height / threads));
  });
  Peaks all = {.best = {}, .is_complete = true};
  for (const Peaks& band : bands) {
    all.best.insert(all.best.end(), band.best.begin(), band.best.end());
    all.is_complete &= band.is_complete;
  }
  keep_best(all, map.score, search.wanted);
  return all;
}

}  // namespace pixkern::cpu
