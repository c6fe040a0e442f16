// Matches as text. `templates` are the files that their indices refer to.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <pixkern/match.hpp>

namespace pixkern::cli {

std::string table_of(const std::vector<Match>& matches,
                     const std::vector<std::filesystem::path>& templates);
std::string json_of(const std::vector<Match>& matches,
                    const std::vector<std::filesystem::path>& templates);

}  // namespace pixkern::cli
