// Light passes over pictures, written once for the host and the device.
//
// A stage is called with runs of samples that together cover each picture once. One that has a
// `Total` returns it for the run; the back end's runner adds those in a fixed order, and hands
// each picture's sum to `finish`.
#pragma once

#include <cstdint>

#include "core/portable.hpp"

namespace pixkern {

/// Columns first, first + step, ... before `end`. They are few enough for float sums.
struct Run {
  int picture;
  int y;
  int first;
  int end;
  int step;
};

/// Packed planes of scratch memory.
template <class Value>
struct Planes {
  PIXKERN_PORTABLE Value* row(int plane, int y) const {
    return data + (std::int64_t{plane} * height + y) * width;
  }

  Value* data;
  int width;
  int height;
};

}  // namespace pixkern
