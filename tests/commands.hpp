// What tests expect of commands.
#pragma once

#include <gmock/gmock.h>

#include "files.hpp"

namespace pixkern::test {

/// What a command that must succeed prints.
inline std::string succeed(const std::string& command) {
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, 0) << command << ": " << outcome.text;
  return outcome.text;
}

inline void expect_failure(const std::string& command, int status, const std::string& words) {
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, status) << command;
  EXPECT_THAT(outcome.text, testing::HasSubstr(words));
}

}  // namespace pixkern::test
