#pragma once

namespace pixkern::cli {

// Exit statuses.
inline constexpr int kFailed = 1;
inline constexpr int kWrongUsage = 2;
inline constexpr int kNoMatch = 3;

/// Parses the arguments and runs their command. Gives the exit status, unless it throws.
int run(int argc, char** argv);

}  // namespace pixkern::cli
