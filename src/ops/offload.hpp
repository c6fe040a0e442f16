// Runs a neighbourhood operation on another device, for pixels that live on the host.
#pragma once

#include <functional>

#include <pixkern/border.hpp>
#include <pixkern/plan.hpp>

namespace pixkern {

/// A run of whole images, or of one image's output rows, with the input that it reads.
struct Portion {
  ConstView input;
  View output;
  int first_image;
  /// Replaces the footprint's.
  int top;
  const Stream& stream;
};

/// Sends portions to `device`, lets `queue` start the work on each, and fetches the results.
/// Several are under way at once, so that copies and work overlap. The views must not overlap.
void offload(const ConstView& input, const View& output, const Footprint& footprint, Border border,
             Device device, const std::function<void(const Portion&)>& queue);

}  // namespace pixkern
