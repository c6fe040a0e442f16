// The options and help of dct, convert and compare.
#pragma once

#include <CLI/CLI.hpp>

#include "commands.hpp"

namespace pixkern::cli {

void add_dct_command(CLI::App& app, DctRequest& request);
void add_convert_command(CLI::App& app, ConvertRequest& request);
void add_compare_command(CLI::App& app, CompareRequest& request);

}  // namespace pixkern::cli
