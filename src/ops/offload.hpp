// Work on another device, for pixels that live on the host.
#pragma once

#include <functional>
#include <span>

#include <pixkern/border.hpp>
#include <pixkern/plan.hpp>

namespace pixkern {

/// Host views, of which the output overlaps none.
struct Cargo {
  /// All of one width and height.
  std::span<const ConstView> inputs;
  View output;
  Footprint footprint;
  Border border;
  /// The output's images that make one picture, and so travel together. An input has any whole
  /// number of images for each picture.
  int planes = 1;
};

/// A run of whole pictures, or of one picture's output rows, with the inputs that it reads.
struct Portion {
  std::span<const ConstView> inputs;
  View output;
  int first_picture;
  /// Replaces the footprint's.
  int top;
  const Stream& stream;
};

/// Sends portions to `device`, lets `queue` start the work on each, and fetches the results.
/// Several are under way at once, so that copies and work overlap.
void offload(const Cargo& cargo, Device device, const std::function<void(const Portion&)>& queue);

/// For work that needs whole images: these copy through the same staging memory, behind the
/// device's default stream.
Image send(const ConstView& host, Device device);
void fetch(const ConstView& there, const View& host);

}  // namespace pixkern
