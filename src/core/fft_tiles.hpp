// Correlation by overlap-save, for every back end.
//
// The transform of a tile, times the conjugate of the kernel's, is the transform of their circular
// correlation; the outputs whose windows do not wrap are kept. The kernel is real, so a complex
// tile carries two neighbouring real ones, as its real and imaginary parts.
#pragma once

#include <cstdint>

#include "core/cache.hpp"
#include "core/correlation.hpp"

namespace pixkern {

/// The cut along one axis.
struct FftAxis {
  /// A kernel that is too long for a transform is taken in equal pieces, padded with zeros.
  FftAxis(int transform_length, int kernel_taps, int kernel_pieces, std::int64_t output_length)
      : length(transform_length),
        pieces(kernel_pieces),
        piece_taps(divide_up(kernel_taps, pieces)),
        step(length - piece_taps + 1),
        outputs(static_cast<int>(output_length)),
        last_input(outputs + kernel_taps - 2) {}

  /// Of the tile whose first output is `start`.
  PIXKERN_PORTABLE int outputs_from(int start) const {
    return outputs - start < step ? outputs - start : step;
  }
  PIXKERN_PORTABLE int inputs_from(int start) const { return outputs_from(start) + piece_taps - 1; }

  int length;
  int pieces;
  int piece_taps;
  /// The outputs of a whole tile.
  int step;
  int outputs;
  /// Counted from the first window. Tiles repeat this one, rather than read what no window covers.
  int last_input;
};

/// The first output pixel of a tile's real part. That of its imaginary part is a step to the right.
struct FftTile {
  int image;
  int channel;
  int x;
  int y;
};

/// Numbers the tiles of a batch in row order, each with all its channels.
struct FftTiling {
  FftTiling(const FftAxis& x_axis, const FftAxis& y_axis, const Shape& output)
      : x(x_axis),
        y(y_axis),
        channels(output.channels),
        across(divide_up(x.outputs, 2 * x.step)),
        down(divide_up(y.outputs, y.step)),
        count(output.batch * down * across * channels) {}

  template <class Index>
  PIXKERN_PORTABLE FftTile tile(Index index) const {
    const Index place = index / channels;
    const Index row = place / across;
    const Index image = row / down;
    return {static_cast<int>(image), static_cast<int>(index - place * channels),
            static_cast<int>(place - row * across) * 2 * x.step,
            static_cast<int>(row - image * down) * y.step};
  }

  PIXKERN_PORTABLE int points() const { return x.length * y.length; }
  PIXKERN_PORTABLE int pieces() const { return x.pieces * y.pieces; }
  /// The first tap of a piece. They are numbered in row order.
  PIXKERN_PORTABLE Anchor origin_of(int piece) const {
    return {piece % x.pieces * x.piece_taps, piece / x.pieces * y.piece_taps};
  }

  FftAxis x;
  FftAxis y;
  int channels;
  int across;
  int down;
  std::int64_t count;
};

/// Names the job's spectrum at that size in a device's cache.
Cache::Key spectrum_key(const Correlation& job, const FftTiling& tiling);

}  // namespace pixkern
