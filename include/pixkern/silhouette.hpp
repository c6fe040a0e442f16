// Matching a shape, whatever its colour and that of the ground it lies on.
#pragma once

#include <pixkern/match.hpp>

namespace pixkern {

/// The scores of one host picture against `silhouette`, one channel that is 0 on the ground, such
/// as a glyph's alpha. Each is what `match_template` would give for the silhouette in the colours
/// that suit the window best, so zncc is 1 for any one colour on any other, and is never negative.
///
/// A side of which the silhouette covers a quarter or more gets one more pixel of ground, wherever
/// the image has room for it. The map has the size that it would have without.
///
/// The score is zncc or zcc, and there is no mask.
Image match_silhouette(ConstView image, ConstView silhouette, const MatchOptions& options = {});

}  // namespace pixkern
