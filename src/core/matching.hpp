// One checked template-matching job, as a back end receives it.
#pragma once

#include <cstdint>
#include <optional>

#include <pixkern/match.hpp>

#include "core/raster.hpp"

namespace pixkern {

enum class MatchAlgorithm {
  automatic,  // The fastest of the others.
  direct,     // Each window's own sums, in doubles. It also mends what `fft` is in doubt of.
  packed,     // Exact sums of uint8 pixels, on the units that multiply packed integers.
  fft,        // Transforms for the products, and sliding sums for the windows' moments.
};

/// output[y,x] scores the window whose top-left pixel is input[top + y, left + x].
///
/// The output overlaps no other view, and coordinates fit in an int.
struct Matching {
  int width() const { return static_cast<int>(pattern.shape.width); }
  int height() const { return static_cast<int>(pattern.shape.height); }
  std::int64_t area() const { return pattern.shape.width * pattern.shape.height; }
  int channels() const { return static_cast<int>(pattern.shape.channels * pattern.shape.batch); }
  Footprint footprint() const { return {left, top, width(), height()}; }
  InputRaster pictures() const { return InputRaster::of(input, output.shape.batch); }

  /// Whether sums of bytes fit in an int32, for each channel.
  bool takes_bytes() const {
    return input.type == PixelType::uint8 && pattern.type == PixelType::uint8 &&
           area() <= kHighest<std::int32_t> / (255 * 255);
  }

  /// It has an image for each picture, or for each plane of each.
  ConstView input;
  /// Grey float32. A search for peaks gets only its shape.
  View output;
  /// These two are each on the host, or on the input's device. The template's images are its
  /// planes.
  ConstView pattern;
  std::optional<ConstView> mask;
  Score score;
  int left;
  int top;
};

}  // namespace pixkern
