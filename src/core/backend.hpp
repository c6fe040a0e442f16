// All that the library asks of a device.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <pixkern/device.hpp>
#include <pixkern/image.hpp>

#include "core/correlation.hpp"

namespace pixkern {

/// One device. Arguments arrive checked, and any thread may call.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Memory that is valid, and later freed, in the order of `stream`.
  virtual std::shared_ptr<void> allocate(std::int64_t bytes, const Stream& stream) const = 0;
  /// One view is on this device; the other is on this device too, or on the host.
  virtual void copy(const ConstView& source, const View& destination,
                    const Stream& stream) const = 0;

  virtual std::shared_ptr<void> create_stream() const = 0;
  virtual void synchronize(const Stream& stream) const = 0;

  /// Every algorithm that can do the job, fastest first.
  virtual std::vector<Algorithm> algorithms(const Correlation& job) const = 0;
  virtual void correlate(const Correlation& job, Algorithm algorithm) const = 0;
};

/// Throws, with the cause, if the device is absent. Defined above the back ends, in
/// ops/devices.cpp.
const Backend& backend_for(Device device);

}  // namespace pixkern
