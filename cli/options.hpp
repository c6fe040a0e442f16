// The kinds of option, and the groups of them, that several commands have.
#pragma once

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <cmath>
#include <map>

#include "kernel_text.hpp"
#include "picture.hpp"

namespace pixkern::cli {

/// An option that takes one of a few words.
template <class Value, std::size_t kCount, class Target>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Target& target,
                        const Named<Value> (&names)[kCount], const std::string& help) {
  std::map<std::string, Value> words;
  for (const auto& [word, value] : names) words.emplace(word, value);
  const auto store = [&target, words](const std::string& word) { target = words.at(word); };
  return command.add_option_function<std::string>(name, store, help)->check(CLI::IsMember(words));
}

/// Decimal only: CLI11 would read 010 as octal, and let NaN through a range.
template <class Number>
Number number_within(const std::string& text, Number lowest, Number highest) {
  const double value = parse_number(text).value_or(NAN);
  if (value >= lowest && value <= highest && value == static_cast<Number>(value))
    return static_cast<Number>(value);
  throw CLI::ValidationError(
      fmt::format("{:?} is not a {} from {} to {}", text,
                  std::is_integral_v<Number> ? "whole number" : "number (with a decimal point)",
                  lowest, highest));
}

template <class Number>
CLI::Validator within(Number lowest, Number highest) {
  return {[=](std::string& text) {
            text = fmt::to_string(number_within(text, lowest, highest));
            return std::string();
          },
          fmt::format("{} to {}", lowest, highest)};
}

/// The input and the output.
void add_file_options(CLI::App& command, PictureRequest& request);
/// The device and the threads.
void add_device_options(CLI::App& command, PictureRequest& request);
CLI::Option* add_quality_option(CLI::App& command, PictureRequest& request);
void add_overwrite_flag(CLI::App& command, PictureRequest& request);
/// Those three.
void add_run_options(CLI::App& command, PictureRequest& request);
/// Those, after the border.
void add_picture_options(CLI::App& command, PictureRequest& request);
/// Those, after the rest of FilterOptions.
void add_linear_options(CLI::App& command, PictureRequest& request);

}  // namespace pixkern::cli
