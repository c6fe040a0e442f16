#include "match_scenes.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace pixkern::test {
namespace {

double nearest_in(PixelType type, double value) {
  if (type == PixelType::float32) return static_cast<float>(value);
  const auto [lowest, highest] = reference::range_of(type);
  return std::isnan(value) ? 0 : std::clamp(std::round(value), lowest, highest);
}

std::int64_t index_of(const Shape& shape, const Place& place, std::int64_t row) {
  return ((place.picture * shape.height + place.top + row) * shape.width + place.left) *
         shape.channels;
}

class Painter {
 public:
  Painter(const Shape& shape, PixelType type, Random& random)
      : random_(random),
        is_real_(type == PixelType::float32),
        lowest_(is_real_ ? -FLT_MAX : reference::range_of(type).first),
        top_(is_real_ ? random.one_of({1e4, 1e6}) : reference::range_of(type).second),
        hot_(is_real_ ? 1e9 : top_),
        cell_(random.between(20, 70)),
        rarity_(static_cast<int>(std::max<std::int64_t>(shape.samples() / 6, 2))),
        levels_(random.reals(251, 0, top_ - 4)) {
    // Black, too, is a level.
    for (std::size_t i = 0; i < levels_.size(); i += 3) levels_[i] = 0;
  }

  double operator()(Scene scene, int x, int y, int channel) {
    const int patch = x / cell_ + 7 * (y / cell_);
    switch (scene) {
      case Scene::bright:
        return top_ - faint();
      case Scene::last_bit:
        return random_.between(0, 1) == 0 ? top_
               : is_real_                 ? std::nextafter(static_cast<float>(top_), 0.0F)
                                          : top_ - 1;
      case Scene::patches:
        return level(patch, channel);
      case Scene::faint_patches:
        return level(patch, channel) + faint();
      case Scene::columns:
        return level(x, channel);
      case Scene::rows:
        return level(y, channel);
      case Scene::ramp:
        return (is_real_ ? 0.37 : 1) * (x + (channel + 1) * y) / (top_ < 256 ? 4 : 1);
      case Scene::blobs:
        return level(patch, channel) *
               std::exp(-(std::pow(x % cell_ - cell_ / 2, 2) + std::pow(y % cell_ - cell_ / 2, 2)) /
                        cell_);
      case Scene::hot_pixels:
        return is_rare() ? hot_ : 1 + faint();
      case Scene::no_data:
        return patch % 5 == 1 ? lowest_ : 100 + faint();
      case Scene::tiny:
        return 1e-30 * (patch % 2 + faint());
      case Scene::sparse_nans:
        return is_rare() ? random_.one_of({NAN, INFINITY, -INFINITY}) : faint();
      case Scene::nan_region:
        return patch % 5 == 1 ? NAN : top_ + faint();
      default:
        return 0;
    }
  }

 private:
  double faint() { return random_.real(0, 3); }
  bool is_rare() { return random_.between(1, rarity_) == 1; }
  double level(int index, int channel) const {
    return levels_[(index + 60 * channel) % levels_.size()];
  }

  Random& random_;
  bool is_real_;
  double lowest_;
  double top_;
  double hot_;
  int cell_;
  int rarity_;
  std::vector<double> levels_;
};

}  // namespace

Pixels draw(Scene scene, const Shape& shape, PixelType type, Random& random) {
  if (scene == Scene::noise) return random.pixels(shape, type);
  Painter painter(shape, type, random);
  Pixels pixels = {shape, {}, type};
  for (int y = 0; y < shape.height * shape.batch; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      for (int channel = 0; channel < shape.channels; ++channel)
        pixels.samples.push_back(nearest_in(type, painter(scene, x, y, channel)));
    }
  }
  return pixels;
}

Pixels converted(Pixels pixels, PixelType type) {
  for (double& sample : pixels.samples) sample = nearest_in(type, sample);
  pixels.type = type;
  return pixels;
}

Pixels cut(const Pixels& image, const Place& place, int width, int height) {
  Pixels part = flat({width, height, image.shape.channels}, 0, image.type);
  for (int y = 0; y < height; ++y) {
    std::copy_n(&image.samples[index_of(image.shape, place, y)], part.shape.row_samples(),
                &part.samples[index_of(part.shape, {}, y)]);
  }
  return part;
}

void paste(const Pixels& part, const Place& place, Pixels& image) {
  for (int y = 0; y < part.shape.height; ++y) {
    std::copy_n(&part.samples[index_of(part.shape, {}, y)], part.shape.row_samples(),
                &image.samples[index_of(image.shape, place, y)]);
  }
}

Place anywhere(const Shape& image, int width, int height, Random& random) {
  const auto up_to = [&](std::int64_t last) { return random.between(0, static_cast<int>(last)); };
  return {up_to(image.width - width), up_to(image.height - height), up_to(image.batch - 1)};
}

Pixels draw_mask(int width, int height, Random& random) {
  Pixels mask = random.pixels({width, height}, kPixelTypes[random.between(0, 4)]);
  const int kind = random.between(0, 4);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const bool is_kept = kind < 2
                               ? std::hypot((x + 0.5) / width - 0.5, (y + 0.5) / height - 0.5) < 0.5
                               : random.between(0, kind < 4 ? 1 : 15) == 0;
      if (!is_kept) mask.samples[y * width + x] = 0;
    }
  }
  // A cast to a byte would lose these.
  mask.samples[random.between(0, width * height - 1)] = mask.type == PixelType::uint8     ? 1
                                                        : mask.type == PixelType::float32 ? 0.25
                                                                                          : 256;
  return mask;
}

MatchCase planted(Pixels image, int width, int height, Random& random) {
  const Place from = anywhere(image.shape, width, height, random);
  const Place to = anywhere(image.shape, width, height, random);
  Pixels pattern = cut(image, from, width, height);
  for (double& sample : pattern.samples) {
    if (!std::isfinite(sample)) sample = random.between(0, 3);
  }
  paste(pattern, to, image);
  return {std::move(image), {std::move(pattern)}, {from, to}};
}

}  // namespace pixkern::test
