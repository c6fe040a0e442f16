// The border rules, for every back end.
#pragma once

#include <pixkern/border.hpp>

#include "core/portable.hpp"

namespace pixkern {

/// Stands for the fill value of Border::constant in place of an index.
inline constexpr int kFilled = -1;

/// The index in [0, size) that `index` stands for, however far outside it lies, or kFilled.
PIXKERN_PORTABLE int fold(int index, int size, Border border) {
  if (static_cast<unsigned>(index) < static_cast<unsigned>(size)) return index;
  if (border == Border::constant) return kFilled;
  if (border == Border::replicate || size == 1) return index < 0 ? 0 : size - 1;
  // The others are periodic: the image, then (but for wrap) its way back, with or without its ends.
  const int ends = border == Border::reflect ? 1 : 0;
  const int period = border == Border::wrap ? size : 2 * (size - 1 + ends);
  const int phase = modulo(index, period);
  return phase < size ? phase : period - ends - phase;
}

/// The same for a sample in a row of `width` pixels with interleaved channels.
PIXKERN_PORTABLE int fold_sample(int sample, int width, int channels, Border border) {
  if (static_cast<unsigned>(sample) < static_cast<unsigned>(width * channels)) return sample;
  const int channel = modulo(sample, channels);
  const int pixel = fold((sample - channel) / channels, width, border);
  return pixel == kFilled ? kFilled : pixel * channels + channel;
}

}  // namespace pixkern
