// The one place that knows which back ends exist.
#include <pixkern/device.hpp>

#include "core/backend.hpp"
#include "cpu/backend.hpp"
#include "cuda/backend.hpp"

namespace pixkern {

const Backend& backend_for(Device device) {
  return device.kind() == Device::Kind::cuda ? cuda::backend(device.index()) : cpu::backend();
}

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> all = cuda::devices();
  all.insert(all.begin(), cpu::device());
  return all;
}

}  // namespace pixkern
