// Taps as people type and save them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pixkern::cli {

using TapRows = std::vector<std::vector<double>>;

std::optional<double> parse_number(std::string_view text);

/// The taps in the file that `argument` names, or else in `argument` itself.
TapRows read_taps(const std::string& argument);

}  // namespace pixkern::cli
