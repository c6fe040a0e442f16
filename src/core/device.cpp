#include <pixkern/device.hpp>

#include <charconv>

#include "core/backend.hpp"
#include "core/fail.hpp"

namespace pixkern {

Device Device::parse(std::string_view name) {
  if (name == "cpu") return cpu();
  if (name == "cuda") return cuda();
  if (constexpr std::string_view kPrefix = "cuda:"; name.starts_with(kPrefix)) {
    const char* end = name.data() + name.size();
    int index = -1;
    if (std::from_chars(name.data() + kPrefix.size(), end, index).ptr == end && index >= 0) {
      return cuda(index);
    }
  }
  fail("Device: \"{}\" names no device; use cpu, cuda or cuda:N", name);
}

std::string Device::name() const {
  return kind_ == Kind::cpu ? "cpu" : fmt::format("cuda:{}", index_);
}

Stream::Stream(Device device) : Stream(backend_for(device).create_stream()) {}

void synchronize(Device device, const Stream& stream) { backend_for(device).synchronize(stream); }

}  // namespace pixkern
