// Checks on a call that every filter makes. `operation` starts each message.
#pragma once

#include <optional>
#include <string_view>

#include <pixkern/image.hpp>

namespace pixkern {

/// `role` is such as "input".
void check_real(std::string_view operation, std::string_view role, PixelType type);

/// That the view is valid, real and on the host.
void check_on_host(std::string_view operation, std::string_view role, const ConstView& view);

/// That the shape is valid, and that each picture in it can be `planes` of its images.
void check_planes(std::string_view operation, std::string_view role, const Shape& shape,
                  int planes);

/// That pixels of that type can hold the option `name`.
void check_fits(std::string_view operation, std::string_view name, PixelType type, double value);

/// That pixels on `source` can reach the device that the caller has asked for, if any.
void check_travel(std::string_view operation, Device source, std::optional<Device> device);

/// `device` is the input's, and `shape` the result's.
void check_output(std::string_view operation, const ConstView& output, Device device,
                  const Shape& shape);

void check_planned(std::string_view operation, const Format& planned, const Format& input);

}  // namespace pixkern
