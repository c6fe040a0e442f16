#pragma once

#include "core/backend.hpp"

namespace pixkern::cpu {

const Backend& backend();
DeviceInfo device();

}  // namespace pixkern::cpu
