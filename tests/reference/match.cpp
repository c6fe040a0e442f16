#include "reference/match.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <tuple>

namespace pixkern::reference {
namespace {

constexpr double kShare = 1e-4;

/// Calls `visit(channel, sample, tap)` for each sample that the mask keeps.
void for_each_pair(const Template& pattern, const Pixels& image, const Place& place,
                   const auto& visit) {
  const auto [width, height, channels, batch] = pattern.pixels.shape;
  for (std::int64_t j = 0; j < height; ++j) {
    for (std::int64_t i = 0; i < width; ++i) {
      if (pattern.mask && pattern.mask->samples[j * width + i] == 0) continue;
      const std::int64_t x = place.left + i;
      const std::int64_t y = place.top + j;
      const bool is_inside = x >= 0 && y >= 0 && x < image.shape.width && y < image.shape.height;
      const std::int64_t pixel = (place.picture * image.shape.height + y) * image.shape.width + x;
      for (int channel = 0; channel < channels; ++channel) {
        visit(channel, is_inside ? image.samples[pixel * channels + channel] : 0,
              pattern.pixels.samples[(j * width + i) * channels + channel]);
      }
    }
  }
}

double merit(Score score, double value) { return is_distance(score) ? -value : value; }

bool is_peak(const Pixels& scores, const Place& place, Score score) {
  const double own = merit(score, score_in(scores, place));
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      const double other =
          merit(score, score_in(scores, {place.left + dx, place.top + dy, place.picture}));
      const bool is_earlier = dy < 0 || (dy == 0 && dx < 0);
      if (other > own || (other == own && is_earlier)) return false;
    }
  }
  return true;
}

/// From a peak to the top of the parabola through it and its neighbours, a step to either side.
double refinement(const Pixels& scores, const Place& place, int dx, int dy, Score score) {
  const double own = score_in(scores, place);
  const double before = score_in(scores, {place.left - dx, place.top - dy, place.picture});
  const double after = score_in(scores, {place.left + dx, place.top + dy, place.picture});
  const bool is_perfect =
      is_distance(score) ? own == 0 : own == 1 && (score == Score::ncc || score == Score::zncc);
  if (is_perfect || !std::isfinite(before + own + after)) return 0;
  return (after - before) / (2 * ((own - before) + (own - after)));
}

void rank(std::vector<Match>& matches, Score score) {
  std::ranges::sort(matches, {}, [&](const Match& match) {
    return std::tuple(match.picture, -merit(score, match.score), match.top, match.left,
                      match.template_index);
  });
}

bool are_too_near(const Match& a, const Match& b, std::optional<double> min_distance) {
  const double dx = 0.5 * static_cast<double>(2 * (a.left - b.left) + a.width - b.width);
  const double dy = 0.5 * static_cast<double>(2 * (a.top - b.top) + a.height - b.height);
  const double distance = min_distance.value_or(
      0.5 * static_cast<double>(std::min({a.width, a.height, b.width, b.height})));
  return dx * dx + dy * dy < distance * distance;
}

/// Adds the winners among one picture's peaks to `matches`.
void take_greedily(std::vector<Match> peaks, const FindOptions& options,
                   std::vector<Match>& matches) {
  rank(peaks, options.score);
  const auto first = std::ssize(matches);
  for (const Match& peak : peaks) {
    if (std::ssize(matches) - first == options.count) return;
    const auto is_near = [&](const Match& taken) {
      return are_too_near(peak, taken, options.min_distance);
    };
    if (options.min_distance == 0 || std::none_of(matches.begin() + first, matches.end(), is_near))
      matches.push_back(peak);
  }
}

}  // namespace

bool ExactScore::allows(float actual) const {
  if (std::isnan(value)) return std::isnan(actual);
  // The ends are rounded as a score is, which may overflow, or be flushed to 0.
  const double slack = tolerance > 0 ? tolerance + FLT_MIN : 0;
  return actual >= static_cast<float>(value - slack) && actual <= static_cast<float>(value + slack);
}

Shape shape_of_scores(const Shape& image, const Shape& pattern, Extent extent) {
  const auto side = [&](std::int64_t whole, std::int64_t part) {
    if (extent == Extent::same) return whole;
    return extent == Extent::valid ? whole - part + 1 : whole + part - 1;
  };
  return {side(image.width, pattern.width), side(image.height, pattern.height), 1, image.batch};
}

Place first_place(const Shape& pattern, Extent extent) {
  if (extent == Extent::valid) return {0, 0};
  if (extent == Extent::same) return {-(pattern.width / 2), -(pattern.height / 2)};
  return {1 - pattern.width, 1 - pattern.height};
}

ExactScore score_at(const Template& pattern, const Pixels& image, const Place& place) {
  const Score score = pattern.score;
  double window_means[kMaxChannels] = {};
  double tap_means[kMaxChannels] = {};
  if (score == Score::zcc || score == Score::zncc) {
    double count = 0;
    for_each_pair(pattern, image, place, [&](int channel, double sample, double tap) {
      count += channel == 0 ? 1 : 0;
      window_means[channel] += sample;
      tap_means[channel] += tap;
    });
    for (double& mean : window_means) mean /= count;
    for (double& mean : tap_means) mean /= count;
  }

  double products = 0;
  double window_energy = 0;
  double tap_energy = 0;
  double distance = 0;
  for_each_pair(pattern, image, place, [&](int channel, double sample, double tap) {
    distance += (sample - tap) * (sample - tap);
    sample -= window_means[channel];
    tap -= tap_means[channel];
    products += sample * tap;
    window_energy += sample * sample;
    tap_energy += tap * tap;
  });
  if (!std::isfinite(distance)) return {NAN};

  const double norm = std::sqrt(window_energy) * std::sqrt(tap_energy);
  if (score == Score::cc || score == Score::zcc) return {products, kShare * norm};
  if (score == Score::ssd || (score == Score::nssd && distance == 0))
    return {distance, kShare * distance};
  if (norm == 0) return {score == Score::nssd ? INFINITY : 0};
  if (score == Score::nssd) return {distance / norm, kShare * distance / norm};
  return distance == 0 ? ExactScore{1} : ExactScore{products / norm, kShare};
}

double score_in(const Pixels& scores, const Place& place) {
  const auto [width, height, channels, batch] = scores.shape;
  if (place.left < 0 || place.top < 0 || place.left >= width || place.top >= height) return NAN;
  return scores.samples[(place.picture * height + place.top) * width + place.left];
}

std::vector<Match> ranked_peaks(const Pixels& scores, int picture, const FindOptions& options) {
  const Score score = options.score;
  const double least =
      options.threshold ? merit(score, static_cast<float>(*options.threshold)) : -FLT_MAX;
  std::vector<Match> peaks;
  for (std::int64_t y = 0; y < scores.shape.height; ++y) {
    for (std::int64_t x = 0; x < scores.shape.width; ++x) {
      const Place place = {x, y, picture};
      const double own = score_in(scores, place);
      if (merit(score, own) >= least && is_peak(scores, place, score)) {
        peaks.push_back({static_cast<double>(x) + refinement(scores, place, 1, 0, score),
                         static_cast<double>(y) + refinement(scores, place, 0, 1, score), x, y, 0,
                         0, own, 0, picture});
      }
    }
  }
  rank(peaks, score);
  return peaks;
}

std::vector<Match> pick(const std::vector<Shape>& patterns, const std::vector<Pixels>& scores,
                        const FindOptions& options) {
  std::vector<Match> matches;
  for (int picture = 0; picture < scores.front().shape.batch; ++picture) {
    std::vector<Match> rivals;
    for (int index = 0; index < std::ssize(patterns); ++index) {
      const Shape& pattern = patterns[index];
      const Place first = first_place(pattern, options.extent);
      for (const Match& peak : ranked_peaks(scores[index], picture, options)) {
        rivals.push_back({peak.x + static_cast<double>(first.left),
                          peak.y + static_cast<double>(first.top), peak.left + first.left,
                          peak.top + first.top, pattern.width, pattern.height, peak.score, index,
                          picture});
      }
      if (options.each) take_greedily(std::exchange(rivals, {}), options, matches);
    }
    take_greedily(rivals, options, matches);
  }
  rank(matches, options.score);
  return matches;
}

}  // namespace pixkern::reference
