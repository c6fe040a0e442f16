// Keeping the colours of hidden pixels out of a filter or a match.
//
// Views are on the host and have 2 or 4 channels, of which the last is alpha.
#pragma once

#include <optional>

#include <pixkern/filter.hpp>

namespace pixkern {

/// Whether every alpha is `value`.
bool has_uniform_alpha(ConstView image, double value);

/// A float32 image of colour * alpha / `unit`, and alpha as it is.
Image premultiply(ConstView image, double unit);

/// The reverse, from float32. Where alpha is not positive, the colour is 0.
Image unpremultiply(ConstView image, double unit, PixelType dtype,
                    Rounding rounding = Rounding::nearest);

/// The colours alone, in float32. They are NaN where alpha is 0, which `bilateral` takes as
/// missing.
Image visible_colours(ConstView image);

/// Writes such colours back, rounded. Alpha stays as it is, and so does a colour where alpha is 0
/// or the new one is NaN.
void replace_colours(ConstView colours, View image);

/// A uint8 mask of the pixels that are about as opaque as the image gets, which leaves out
/// anti-aliased edges and shadows. Pixels where `mask` is 0 count as transparent.
Image opaque_pixels(ConstView image, std::optional<ConstView> mask = std::nullopt);

/// Whether those pixels have one colour, but for rounding and a fringe of the hidden colours.
/// `unit` is the alpha of full opacity.
bool has_one_colour(ConstView image, double unit);

}  // namespace pixkern
