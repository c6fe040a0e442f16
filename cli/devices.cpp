#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "commands.hpp"

namespace pixkern::cli {

void run_devices(bool json) {
  auto list = nlohmann::ordered_json::array();
  for (const auto& [device, description, memory_bytes] : devices()) {
    if (json) {
      list.push_back({{"device", device.name()},
                      {"description", description},
                      {"memory_bytes", memory_bytes}});
    } else {
      fmt::print("{:8}{}, {:.1f} GiB\n", device.name(), description,
                 static_cast<double>(memory_bytes) / (1 << 30));
    }
  }
  if (json) fmt::print("{}\n", list.dump(2));
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "standard output");
}

}  // namespace pixkern::cli
