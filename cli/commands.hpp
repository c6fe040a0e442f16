// The commands, apart from the parsing of their arguments.
#pragma once

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>

#include <pixkern/pixkern.hpp>

namespace pixkern::cli {

/// The command line itself is wrong, whatever the input: exit status 2.
struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

struct FilterRequest {
  std::filesystem::path input;
  std::filesystem::path output;
  std::optional<std::string> kernel;
  std::optional<std::string> row;
  std::optional<std::string> column;
  std::string scale = "sum";
  std::optional<Anchor> anchor;
  bool flip = false;
  FilterOptions options;
  std::string device = "auto";
  int threads = 0;
  int quality = WriteOptions().quality;
  bool overwrite = false;
};

void run_filter(const FilterRequest& request);
void run_devices(bool json);

}  // namespace pixkern::cli
