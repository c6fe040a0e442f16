// A filter that is ready to run, for callers that allocate its result, or cut the image into tiles.
#pragma once

#include <functional>

#include <pixkern/image.hpp>

namespace pixkern {

/// Output pixel (x, y) depends on the `width` x `height` input pixels from (x + left, y + top).
struct Footprint {
  int left = 0;
  int top = 0;
  int width = 1;
  int height = 1;
};

/// What the `plan_` functions give. It owns what it needs, and any thread may run it.
struct Plan {
  Format result;
  Footprint footprint;
  /// Takes any input of the format that was planned for.
  std::function<void(ConstView input, View output)> run;
};

}  // namespace pixkern
