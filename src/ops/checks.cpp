#include "ops/checks.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "core/pixel_type.hpp"
#include "core/view.hpp"

namespace pixkern {

void check_real(std::string_view operation, std::string_view role, PixelType type) {
  if (is_complex(type)) {
    fail<Error::Kind::pixel_type>("{}: the {} is {}; use a real type, such as float32", operation,
                                  role, name_of(type));
  }
}

void check_on_host(std::string_view operation, std::string_view role, const ConstView& view) {
  check_view(operation, role, view);
  check_real(operation, role, view.type);
  if (view.device != Device::cpu())
    fail("{}: the {} must be on the host; use to(Device::cpu())", operation, role);
}

void check_planes(std::string_view operation, std::string_view role, const Shape& shape,
                  int planes) {
  check_shape(operation, role, shape);
  if (planes < 1 || planes > kMaxChannels || shape.batch % planes != 0 ||
      (planes > 1 && shape.channels > 1)) {
    fail("{}: the {}, {}, is not made of {} planes; use 1, or up to {} grey images each", operation,
         role, describe(shape), planes, kMaxChannels);
  }
}

void check_fits(std::string_view operation, std::string_view name, PixelType type, double value) {
  const bool is_real = type == PixelType::float32;
  const bool is_in_range = value >= lowest_of(type) && value <= highest_of(type);
  if (!is_in_range || (!is_real && value != std::trunc(value))) {
    fail("{}: the {} {} does not fit the {} input; use a {}number from {} to {}", operation, name,
         value, name_of(type), is_real ? "" : "whole ", lowest_of(type), highest_of(type));
  }
}

void check_travel(std::string_view operation, Device source, std::optional<Device> device) {
  if (device && *device != source && source != Device::cpu()) {
    fail("{}: the input is on {} but device is {}; only host pixels travel, so leave device out",
         operation, source.name(), device->name());
  }
}

void check_output(std::string_view operation, const ConstView& output, Device device,
                  const Shape& shape) {
  check_view(operation, "output", output);
  if (output.device != device) {
    fail("{}: the input is on {} but the output is on {}; move one of them", operation,
         device.name(), output.device.name());
  }
  if (output.shape != shape) {
    fail("{}: the output is {} but the result is {}; give it that shape", operation,
         describe(output.shape), describe(shape));
  }
}

void check_planned(std::string_view operation, const Format& planned, const Format& input) {
  if (input.type != planned.type || input.shape != planned.shape) {
    fail("{}: the plan is for {} {} but the input is {} {}; make another plan", operation,
         describe(planned.shape), name_of(planned.type), describe(input.shape),
         name_of(input.type));
  }
}

}  // namespace pixkern
