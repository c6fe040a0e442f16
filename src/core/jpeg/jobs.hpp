// JPEG's work, as back ends get it.
#pragma once

#include <cstdint>
#include <vector>

#include <pixkern/jpeg.hpp>

#include "core/jpeg/colour.hpp"
#include "core/jpeg/dct.hpp"
#include "core/raster.hpp"

namespace pixkern::jpeg {

PIXKERN_PORTABLE int scaled_step(int base, int quality) {
  const int percent = quality < 50 ? 5000 / quality : 200 - 2 * quality;
  const int step = (base * percent + 50) / 100;
  return step < 1 ? 1 : clamp_to_byte(step);
}

/// What qualities scale: a table for luma and one for chroma, in natural order.
struct BaseTables {
  PIXKERN_PORTABLE int step(int table, int index, int quality) const {
    return scaled_step(steps[table][index], quality);
  }

  std::uint8_t steps[2][kBlockArea];
};

struct Quantisation {
  int quality_of(std::int64_t picture) const {
    return qualities[qualities.size() > 1 ? picture : 0];
  }

  BaseTables bases;
  /// One for all pictures, or one for each.
  std::vector<std::uint8_t> qualities;
};

/// From pixels to coefficients, or back.
struct BlockTransform {
  bool is_forward() const { return input.type == PixelType::uint8; }

  ConstView input;
  View output;
  Steps table;
};

/// Grey or RGB pictures, and what is to be kept of them.
struct Pictures {
  std::int64_t count() const { return view.shape.batch / planes; }
  InputRaster raster() const { return InputRaster::of(view, count()); }
  int width() const { return static_cast<int>(view.shape.width); }
  int height() const { return static_cast<int>(view.shape.height); }
  int mcus_across() const { return divide_up(width(), kBlockSide * sampling.across); }
  int mcus_down() const { return divide_up(height(), kBlockSide * sampling.down); }

  Pictures some(std::int64_t first, std::int64_t wanted) const {
    Pictures part = {view.images(first * planes, wanted * planes), planes, sampling, {}};
    const auto& [bases, all] = quantisation;
    if (all.size() > 1) {
      part.quantisation = {bases, {all.begin() + first, all.begin() + first + wanted}};
    } else {
      part.quantisation = quantisation;
    }
    return part;
  }

  ConstView view;
  int planes;
  Sampling sampling;
  /// Without qualities, nothing is quantised.
  Quantisation quantisation;
};

/// Makes the pictures' components, with the loss that quantising them causes.
struct Split {
  bool is_lossy() const { return !pictures.quantisation.qualities.empty(); }

  const Pictures& pictures;
  /// Packed planes of whole blocks. Luma alone may be any view that ends within the last blocks.
  std::vector<View> components;
};

/// Makes RGB pixels of such packed planes.
struct Merge {
  OutputRaster raster() const { return OutputRaster::of(output, components[0].shape.batch); }

  std::vector<View> components;
  Sampling sampling;
  View output;
};

struct Encoding {
  Pictures pictures;
  bool optimize;
  int restart_interval;
  /// Where the files are wanted, one after another, if the caller has a place. A back end may make
  /// them there.
  Buffer destination;
};

}  // namespace pixkern::jpeg
