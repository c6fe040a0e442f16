#pragma once

namespace pixkern {

/// What lies beyond the edge of an image, shown for the row `1 2 3 4`.
enum class Border {
  constant,   ///< f f 1 2 3 4 f f
  replicate,  ///< 1 1 1 2 3 4 4 4
  reflect,    ///< 2 1 1 2 3 4 4 3
  mirror,     ///< 3 2 1 2 3 4 3 2
  wrap,       ///< 3 4 1 2 3 4 1 2
};

/// The output's size along an axis of n pixels, under a window of k.
enum class Extent {
  same,   ///< n
  valid,  ///< n - k + 1
  full,   ///< n + k - 1
};

}  // namespace pixkern
