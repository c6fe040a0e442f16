#include "reference/bilateral.hpp"

#include <algorithm>
#include <cmath>

namespace pixkern::reference {
namespace {

/// Those of one pixel that share a weight.
using Samples = std::vector<double>;

struct Position {
  std::int64_t image;
  std::int64_t x;
  std::int64_t y;
  int channel;
};

struct Neighbour {
  Samples values;
  // Squared distances.
  double space;
  double range;
};

bool is_finite(const Samples& samples) {
  return std::ranges::all_of(samples, [](double sample) { return std::isfinite(sample); });
}

class Definition {
 public:
  Definition(const BilateralFilter& filter, const Pixels& input)
      : filter_(filter),
        options_(filter.options),
        input_(input),
        guide_(filter.guide ? *filter.guide : input),
        radius_(options_.radius
                    ? *options_.radius
                    : std::max(1, static_cast<int>(std::lround(2 * filter.sigma_space)))) {}

  Samples result_at(const Position& centre) const {
    Samples values = samples_at(input_, centre);
    if (is_missing(centre) && !options_.fill_missing) return values;
    const std::vector<Neighbour> neighbours = neighbours_of(centre);
    if (neighbours.empty()) return values;
    // Weights are relative to the greatest, which cannot underflow.
    const Neighbour best = std::ranges::max(
        neighbours, [&](const Neighbour& a, const Neighbour& b) { return log_ratio(a, b) < 0; });
    Samples sums(values.size());
    double total = 0;
    for (const Neighbour& neighbour : neighbours) {
      const double weight = std::exp(static_cast<double>(log_ratio(neighbour, best)));
      for (std::size_t c = 0; c < sums.size(); ++c) sums[c] += weight * neighbour.values[c];
      total += weight;
    }
    for (double& sum : sums) sum /= total;
    return sums;
  }

 private:
  /// Long doubles hold the square of any sigma.
  long double log_ratio(const Neighbour& a, const Neighbour& b) const {
    return (b.space - a.space) / (2.0L * filter_.sigma_space * filter_.sigma_space) +
           (b.range - a.range) / (2.0L * filter_.sigma_range * filter_.sigma_range);
  }

  Samples samples_at(const Pixels& pixels, const Position& at) const {
    const Shape& shape = pixels.shape;
    const bool is_alone = options_.distance == Distance::channelwise;
    const int count = is_alone ? 1 : shape.channels;
    const auto x = source_index(at.x, shape.width, options_.border);
    const auto y = source_index(at.y, shape.height, options_.border);
    Samples samples(count, static_cast<float>(options_.fill));
    if (!x || !y) return samples;
    const auto pixel = ((at.image * shape.height + *y) * shape.width + *x) * shape.channels;
    std::copy_n(&pixels.samples[pixel + (shape.channels > 1 ? at.channel : 0)], count,
                samples.begin());
    return samples;
  }

  bool is_missing(const Position& at) const {
    const Samples values = samples_at(input_, at);
    return !is_finite(values) || !is_finite(samples_at(guide_, at)) ||
           std::ranges::count(values, static_cast<float>(options_.missing)) == std::ssize(values);
  }

  double squared_distance(const Samples& a, const Samples& b) const {
    double squares = 0;
    double magnitudes = 0;
    for (std::size_t c = 0; c < a.size(); ++c) {
      squares += (a[c] - b[c]) * (a[c] - b[c]);
      magnitudes += std::abs(a[c] - b[c]);
    }
    return options_.distance == Distance::l1 ? magnitudes * magnitudes : squares;
  }

  std::vector<Neighbour> neighbours_of(const Position& centre) const {
    const Samples keys = samples_at(guide_, centre);
    const bool has_range = filter_.guide ? is_finite(keys) : !is_missing(centre);
    std::vector<Neighbour> neighbours;
    for (int dy = -radius_; dy <= radius_; ++dy) {
      for (int dx = -radius_; dx <= radius_; ++dx) {
        const double space = dx * dx + dy * dy;
        const Position at = {centre.image, centre.x + dx, centre.y + dy, centre.channel};
        if ((options_.window == Window::disc && space > radius_ * radius_) || is_missing(at))
          continue;
        neighbours.push_back({samples_at(input_, at), space,
                              has_range ? squared_distance(keys, samples_at(guide_, at)) : 0});
      }
    }
    return neighbours;
  }

  const BilateralFilter& filter_;
  const BilateralOptions& options_;
  const Pixels& input_;
  const Pixels& guide_;
  int radius_;
};

double tolerance_for(const Pixels& input, double fill, float missing) {
  if (input.type == PixelType::uint8) return 0.55;
  if (size_of(input.type) == 2) return 1;
  double largest = std::abs(fill);
  for (const double sample : input.samples) {
    if (std::isfinite(sample) && sample != missing) largest = std::max(largest, std::abs(sample));
  }
  return 1e-5 * largest + (input.type == PixelType::int32 ? 0.5 : 0);
}

}  // namespace

Pixels apply(const BilateralFilter& filter, const Pixels& input) {
  const Definition definition(filter, input);
  const Shape& shape = input.shape;
  const int groups = filter.options.distance == Distance::channelwise ? shape.channels : 1;
  const double fill = filter.options.border == Border::constant ? filter.options.fill : 0;
  Pixels result = {shape,
                   {},
                   input.type,
                   tolerance_for(input, fill, static_cast<float>(filter.options.missing))};
  for (std::int64_t row = 0; row < shape.batch * shape.height; ++row) {
    for (std::int64_t x = 0; x < shape.width; ++x) {
      for (int channel = 0; channel < groups; ++channel) {
        const Samples samples =
            definition.result_at({row / shape.height, x, row % shape.height, channel});
        result.samples.insert(result.samples.end(), samples.begin(), samples.end());
      }
    }
  }
  return result;
}

}  // namespace pixkern::reference
