// Text for the terminal.
#pragma once

#include <string>
#include <string_view>

namespace pixkern::cli {

/// To standard output. A line that cannot be written is a failure.
void print_line(std::string_view line);

/// With control characters, and bytes that are not UTF-8, spelt as in \x1b.
std::string printable(std::string_view text);

/// With no sign on a zero.
std::string rounded(double value, int decimals);

}  // namespace pixkern::cli
