// The definition of the integer filters, slow and plain. It shares no logic with the library.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <pixkern/pixkern.hpp>

namespace pixkern::reference {

/// Samples in row order, whatever their type.
struct Pixels {
  Shape shape;
  std::vector<int> samples;
};

using Table = std::vector<std::vector<double>>;

struct Filter {
  Table taps;
  KernelOptions kernel = {};
  FilterOptions options = {};
  bool flip = false;
};

/// Empty where the constant border's fill applies.
std::optional<std::int64_t> source_index(std::int64_t index, std::int64_t size, Border border);

std::int64_t rounded_quotient(std::int64_t sum, std::int64_t scale, Rounding rounding);

Pixels apply(const Filter& filter, const Pixels& input);

}  // namespace pixkern::reference
