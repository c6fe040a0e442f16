// Pictures that are hard to match, and templates cut from them.
#pragma once

#include "match_harness.hpp"

namespace pixkern::test {

enum class Scene {
  noise,
  bright,         // Faint noise near the type's top; for floats on 1e4 or 1e6.
  last_bit,       // Two neighbouring values of the type.
  patches,        // Flat rectangles with strong edges.
  faint_patches,  // The same, with faint noise.
  columns,
  rows,
  ramp,
  blobs,       // Gaussians on black, whose tails fall through every magnitude.
  hot_pixels,  // 1e9, or the type's top, among faint noise.
  no_data,     // A region of the type's lowest value.
  // The rest are for floats.
  tiny,
  sparse_nans,  // And infinities.
  nan_region,
};
inline constexpr int kWholeScenes = static_cast<int>(Scene::tiny);
inline constexpr int kScenes = static_cast<int>(Scene::nan_region) + 1;

Pixels draw(Scene scene, const Shape& shape, PixelType type, Random& random);

/// Rounds and saturates. In integers, NaN becomes 0.
Pixels converted(Pixels pixels, PixelType type);
Pixels cut(const Pixels& image, const Place& place, int width, int height);
void paste(const Pixels& part, const Place& place, Pixels& image);
Place anywhere(const Shape& image, int width, int height, Random& random);

/// A disc, a scatter or a few pixels, of any type and any values. It keeps at least one.
Pixels draw_mask(int width, int height, Random& random);

/// With a template that is cut from the image, and pasted at one more place. The image's NaNs stay
/// out of the template.
MatchCase planted(Pixels image, int width, int height, Random& random);

}  // namespace pixkern::test
