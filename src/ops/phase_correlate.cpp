#include <pixkern/fourier.hpp>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/view.hpp"
#include "ops/checks.hpp"
#include "ops/offload.hpp"

namespace pixkern {
namespace {

constexpr std::string_view kName = "phase_correlate";

void check_pictures(std::string_view role, const ConstView& view, int planes) {
  check_view(kName, role, view);
  check_real(kName, role, view.type);
  check_planes(kName, role, view.shape, planes);
}

}  // namespace

std::vector<Shift> phase_correlate(ConstView reference, ConstView moved,
                                   const PhaseOptions& options) {
  check_pictures("reference", reference, options.planes);
  check_pictures("moved picture", moved, options.planes);
  const Shape& shape = reference.shape;
  if (shape.width != moved.shape.width || shape.height != moved.shape.height ||
      (shape.batch != moved.shape.batch && shape.batch != options.planes)) {
    fail(
        "phase_correlate: the reference is {} but the moved picture is {}; give them one width and "
        "height, and one reference for each picture or for all",
        describe(shape), describe(moved.shape));
  }
  if (reference.device != moved.device) {
    fail("phase_correlate: the reference is on {} but the moved picture is on {}; move one of them",
         reference.device.name(), moved.device.name());
  }
  check_travel(kName, moved.device, options.device);
  const Device device = options.device.value_or(moved.device);
  const Backend& backend = backend_for(device);
  if (device == moved.device)
    return backend.phase_correlate({reference, moved, options.planes}, options.stream);
  return backend.phase_correlate({send(reference, device), send(moved, device), options.planes},
                                 {});
}

}  // namespace pixkern
