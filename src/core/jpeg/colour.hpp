// Between RGB and subsampled YCbCr as libjpeg rounds them, for the host and the device.
#pragma once

#include <cstdint>

#include "core/portable.hpp"

namespace pixkern::jpeg {

/// A component of a pixel, in 65536ths.
struct Mix {
  PIXKERN_PORTABLE constexpr int of(int r, int g, int b) const {
    return (red * r + green * g + blue * b + offset) >> 16;
  }

  int red;
  int green;
  int blue;
  int offset;
};

/// Y, Cb or Cr.
PIXKERN_PORTABLE constexpr Mix mix_of(int component) {
  constexpr int kMiddle = (128 << 16) + 32767;
  if (component == 0) return {19595, 38470, 7471, 32768};
  return component == 1 ? Mix{-11059, -21709, 32768, kMiddle} : Mix{32768, -27439, -5329, kMiddle};
}

/// Yet to be clamped.
struct Rgb {
  int red;
  int green;
  int blue;
};

/// `u` and `v` are Cb and Cr less 128.
PIXKERN_PORTABLE Rgb rgb_of(int luma, int u, int v) {
  const int level = (luma << 16) + 32768;
  return {(level + 91881 * v) >> 16, (level - 22554 * u - 46802 * v) >> 16,
          (level + 116130 * u) >> 16};
}

/// How a picture's components share its pixels. An MCU has `across` x `down` blocks of luma, and
/// one of each other component.
struct Sampling {
  PIXKERN_PORTABLE int luma_blocks() const { return across * down; }
  PIXKERN_PORTABLE int mcu_blocks() const { return luma_blocks() + components - 1; }

  /// Chroma column `x` is (this + the sum of 2x2 pixels) / 4. Where `down` is 1, a row counts
  /// twice.
  PIXKERN_PORTABLE int downsampling_bias(int x) const { return x % 2 == 0 ? down - 1 : 2; }

  int components;
  /// 1 or 2; `down` is at most `across`.
  int across;
  int down;
};

/// From chroma of half the width back to pixels. Along each axis the nearest sample weighs 3 and
/// the next 1, and an edge is its own neighbour:
///
///   (bias + centre * blend(nearest column) + side * blend(next column)) / 16
///
/// where a blend is 3 times the nearest row plus the far one.
struct Upsampling {
  Upsampling(Sampling sampling, std::int64_t width, std::int64_t height)
      : columns(static_cast<int>(divide_up<std::int64_t>(width, sampling.across))),
        rows(static_cast<int>(divide_up<std::int64_t>(height, sampling.down))),
        down(sampling.down),
        // libjpeg repeats the samples of so narrow a plane.
        side(columns > 2 ? 1 : 0) {}

  PIXKERN_PORTABLE int centre() const { return 4 - side; }
  PIXKERN_PORTABLE int bias(int x) const { return down == 2 ? 8 - x % 2 : 4 + 4 * (x % 2); }

  PIXKERN_PORTABLE int nearest_row(int y) const { return y >> (down - 1); }
  PIXKERN_PORTABLE int far_row(int y) const {
    const int row = nearest_row(y) + (y % 2 == 0 ? -1 : 1);
    return down == 2 && side != 0 && row >= 0 && row < rows ? row : nearest_row(y);
  }

  /// Of the chroma that pixels lie under.
  int columns;
  int rows;
  int down;
  int side;
};

}  // namespace pixkern::jpeg
