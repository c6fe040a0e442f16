#include "cpu/match/match.hpp"

#include <algorithm>

#include "cpu/parallel.hpp"
#include "cpu/stage_runner.hpp"

namespace pixkern::cpu {
namespace {

bool score_directly(const Matching& job) {
  std::vector<double> taps(job.pattern.shape.samples());
  TemplateSummary summary = {};
  summarise(StageRunner(), TemplatePixels::of(job.pattern, job.mask), taps.data(), &summary);
  const Scorer scorer(job.score, Wholeness::of(job), summary);
  const InputRaster pictures = job.pictures();
  const Shape& shape = job.output.shape;
  parallel_for(shape.batch * shape.height, thread_limit(), [&](std::int64_t row) {
    const auto picture = static_cast<int>(row / shape.height);
    const auto y = static_cast<int>(row % shape.height);
    for (int x = 0; x < shape.width; ++x) {
      DirectSums sums;
      const double* tap = taps.data();
      for (int channel = 0; channel < job.channels(); ++channel) {
        const auto sample = [&](int i, int j) {
          i += x + job.left;
          j += y + job.top;
          const bool is_inside =
              i >= 0 && j >= 0 && i < job.input.shape.width && j < job.input.shape.height;
          return is_inside ? pictures.value<double>(picture, j, i, channel) : 0;
        };
        const double pivot = is_centred(job.score) ? sample(summary.first_x, summary.first_y) : 0;
        const double tap_pivot = is_centred(job.score) ? summary.pivots[channel] : 0;
        for (int j = 0; j < job.height(); ++j) {
          for (int i = 0; i < job.width(); ++i, ++tap) {
            if (!std::isnan(*tap))
              sums.add(subtracts(job.score), channel, sample(i, j) - pivot, *tap - tap_pivot);
          }
        }
      }
      job.output.row<float>(y, picture)[x] = scorer(sums);
    }
  });
  return scorer.is_defined();
}

}  // namespace

bool try_match(const Matching& job, MatchAlgorithm algorithm) {
  if (algorithm != MatchAlgorithm::automatic && algorithm != MatchAlgorithm::direct) return false;
  score_directly(job);
  return true;
}

std::vector<Peaks> find_peaks(const std::vector<Matching>& jobs, const PeakSearch& search) {
  std::vector<Peaks> all;
  for (Matching job : jobs) {
    Image scores(PixelType::float32, job.output.shape);
    job.output = scores;
    const bool is_defined = score_directly(job);
    const auto [width, height, channels, batch] = scores.shape();
    for (std::int64_t picture = 0; picture < batch; ++picture) {
      const ScoreMap map = {job.output.row<float>(0, picture), width, static_cast<int>(width),
                            static_cast<int>(height), job.score};
      std::vector<Peak> peaks;
      for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
          if (merit_of(job.score, map.at(x, y)) >= search.least_merit && map.is_peak(x, y))
            peaks.push_back(map.peak(x, y));
        }
      }
      std::ranges::stable_sort(peaks, {},
                               [&](const Peak& peak) { return -merit_of(job.score, peak.score); });
      const bool is_complete = std::ssize(peaks) <= search.wanted;
      if (!is_complete) peaks.resize(search.wanted);
      all.push_back({peaks, is_complete, is_defined});
    }
  }
  return all;
}

}  // namespace pixkern::cpu
