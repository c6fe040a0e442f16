// On a plain ground a silhouette A looks like ground + A * d, for some difference d of colours. Let
// z[c] be the centred score of A drawn in channel c alone. For a unit d the score is the dot
// product of d and z, so the best of them is the length of z.
#include <pixkern/silhouette.hpp>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "core/fail.hpp"
#include "core/match_score.hpp"
#include "core/pixel_type.hpp"
#include "core/view.hpp"
#include "ops/checks.hpp"
#include "ops/match.hpp"

namespace pixkern {
namespace {

constexpr std::string_view kName = "match_silhouette";

Image zeros(PixelType type, const Shape& shape) {
  Image image(type, shape);
  std::memset(image.view().data, 0, image.format().bytes());
  return image;
}

void for_each_sample(const ConstView& image, auto use) {
  with_pixel(image.type, [&]<class Pixel>(Pixel) {
    for (std::int64_t y = 0; y < image.shape.height; ++y)
      std::for_each_n(image.row<Pixel>(y), image.shape.width, use);
  });
}

/// Without ground beside such a side, any longer shape or any edge would match as well.
bool needs_margin(const ConstView& side, double highest) {
  double sum = 0;
  for_each_sample(side, [&](double sample) { sum += sample; });
  return 4 * sum >= highest * static_cast<double>(side.shape.samples());
}

/// Successive windows along one axis that have the same margins, each of 0 or 1.
struct Stretch {
  std::int64_t first;
  std::int64_t count;
  int before;
  int after;
};

std::vector<Stretch> stretches_of(std::int64_t windows, bool before, bool after) {
  const std::set<std::int64_t> ends = {before ? 1 : 0, after ? windows - 1 : 0, windows};
  std::vector<Stretch> stretches;
  std::int64_t first = 0;
  for (const std::int64_t end : ends) {
    if (end == 0) continue;
    stretches.push_back(
        {first, end - first, before && first > 0 ? 1 : 0, after && end < windows ? 1 : 0});
    first = end;
  }
  return stretches;
}

/// In one channel of several, with a pixel of ground all round.
Image draw_in_channel(const ConstView& silhouette, int channel, int channels) {
  const Shape& shape = silhouette.shape;
  Image drawn = zeros(silhouette.type, {shape.width + 2, shape.height + 2, channels});
  with_pixel(silhouette.type, [&]<class Pixel>(Pixel) {
    for (std::int64_t y = 0; y < shape.height; ++y) {
      for (std::int64_t x = 0; x < shape.width; ++x)
        drawn.view().row<Pixel>(y + 1)[(x + 1) * channels + channel] = silhouette.row<Pixel>(y)[x];
    }
  });
  return drawn;
}

/// Scores the valid windows.
void score_channel(const ConstView& image, const ConstView& silhouette, int channel,
                   const View& scores, const MatchOptions& options) {
  const std::int64_t width = silhouette.shape.width;
  const std::int64_t height = silhouette.shape.height;
  double highest = 0;
  for_each_sample(silhouette, [&](double sample) { highest = std::max(highest, sample); });
  const auto columns =
      stretches_of(scores.shape.width, needs_margin(silhouette.crop(0, 0, 1, height), highest),
                   needs_margin(silhouette.crop(width - 1, 0, 1, height), highest));
  const auto rows =
      stretches_of(scores.shape.height, needs_margin(silhouette.crop(0, 0, width, 1), highest),
                   needs_margin(silhouette.crop(0, height - 1, width, 1), highest));
  const Image drawn = draw_in_channel(silhouette, channel, image.shape.channels);
  for (const Stretch& y : rows) {
    for (const Stretch& x : columns) {
      const ConstView pattern = drawn.view().crop(
          1 - x.before, 1 - y.before, width + x.before + x.after, height + y.before + y.after);
      const ConstView part =
          image.crop(x.first - x.before, y.first - y.before, x.count + pattern.shape.width - 1,
                     y.count + pattern.shape.height - 1);
      match_template(part, scores.crop(x.first, y.first, x.count, y.count), pattern,
                     {.score = options.score, .device = options.device});
    }
  }
}

}  // namespace

Image match_silhouette(ConstView image, ConstView silhouette, const MatchOptions& options) {
  check_on_host(kName, "image", image);
  check_on_host(kName, "silhouette", silhouette);
  if (image.shape.batch != 1 || options.planes != 1 || silhouette.shape.channels != 1) {
    fail("{}: the image is {} and the silhouette {}; give one interleaved picture and one channel",
         kName, describe(image.shape), describe(silhouette.shape));
  }
  if (!is_centred(options.score) || options.mask)
    fail("{}: the ground is part of the pattern; use the zncc or zcc score, and no mask", kName);
  const auto [width, height, channels, batch] = image.shape;
  const Matching job = plan_matching(kName, "silhouette", {nullptr, image.type, {width, height}},
                                     silhouette, options);
  const Shape& shape = job.output.shape;
  std::optional<Image> extended;
  if (options.extent != Extent::valid) {
    extended = zeros(image.type,
                     {shape.width + job.width() - 1, shape.height + job.height() - 1, channels});
    copy(image, extended->view().crop(-job.left, -job.top, width, height));
    image = *extended;
  }

  Image result = zeros(PixelType::float32, shape);
  Image scores(PixelType::float32, shape);
  float* lengths = result.view().row<float>(0);
  const float* terms = scores.view().row<float>(0);
  for (int channel = 0; channel < channels; ++channel) {
    score_channel(image, silhouette, channel, scores, options);
    std::transform(lengths, lengths + shape.samples(), terms, lengths, [](double sum, double term) {
      return static_cast<float>(std::sqrt(sum * sum + term * term));
    });
  }
  // Roundings leave a perfect match on either side of 1.
  const auto is_perfect = [](float score) { return score > 1 - 0x1p-21F; };
  if (options.score == Score::zncc)
    std::replace_if(lengths, lengths + shape.samples(), is_perfect, 1.0F);
  return result;
}

}  // namespace pixkern
