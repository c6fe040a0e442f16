#include "reference/filter.hpp"

#include <algorithm>
#include <cstdlib>

namespace pixkern::reference {
namespace {

/// For each output along one axis, the input under each tap.
using Axis = std::vector<std::vector<std::optional<std::int64_t>>>;

Axis axis(const Filter& filter, std::int64_t size, int taps, int anchor) {
  const Extent extent = filter.options.extent;
  std::int64_t outputs = size;
  if (extent == Extent::valid) {
    outputs = size - taps + 1;
    anchor = filter.flip ? taps - 1 : 0;
  } else if (extent == Extent::full) {
    outputs = size + taps - 1;
    anchor = filter.flip ? 0 : taps - 1;
  }
  Axis sources(outputs);
  for (std::int64_t x = 0; x < outputs; ++x) {
    for (int i = 0; i < taps; ++i) {
      const std::int64_t index = filter.flip ? x - i + anchor : x + i - anchor;
      sources[x].push_back(source_index(index, size, filter.options.border));
    }
  }
  return sources;
}

std::int64_t scale_of(const Filter& filter) {
  if (const auto value = filter.kernel.scale.value()) return static_cast<std::int64_t>(*value);
  std::int64_t sum = 0;
  for (const auto& row : filter.taps) {
    for (const double tap : row) sum += static_cast<std::int64_t>(tap);
  }
  return sum == 0 ? 1 : std::abs(sum);
}

/// `channel` points at that channel of an image's first pixel.
std::int64_t window_sum(const Filter& filter, const Shape& shape, const int* channel,
                        const Axis::value_type& rows, const Axis::value_type& columns) {
  std::int64_t sum = 0;
  for (std::size_t j = 0; j < rows.size(); ++j) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const auto y = rows[j];
      const auto x = columns[i];
      const int sample = y && x ? channel[(*y * shape.width + *x) * shape.channels]
                                : static_cast<int>(filter.options.fill);
      sum += static_cast<std::int64_t>(filter.taps[j][i]) * sample;
    }
  }
  return sum;
}

}  // namespace

std::optional<std::int64_t> source_index(std::int64_t index, std::int64_t size, Border border) {
  const std::int64_t last = size - 1;
  while (index < 0 || index > last) {
    const bool before = index < 0;
    switch (border) {
      case Border::constant:
        return std::nullopt;
      case Border::replicate:
        return before ? 0 : last;
      case Border::reflect:
        index = before ? -1 - index : 2 * last + 1 - index;
        break;
      case Border::mirror:
        if (size == 1) return 0;
        index = before ? -index : 2 * last - index;
        break;
      case Border::wrap:
        index += before ? size : -size;
        break;
    }
  }
  return index;
}

std::int64_t rounded_quotient(std::int64_t sum, std::int64_t scale, Rounding rounding) {
  const bool away = rounding == Rounding::nearest && 2 * std::abs(sum % scale) >= std::abs(scale);
  const int sign = (sum < 0) == (scale < 0) ? 1 : -1;
  return sum / scale + (away ? sign : 0);
}

Pixels apply(const Filter& filter, const Pixels& input) {
  const Shape& shape = input.shape;
  const auto width = static_cast<int>(filter.taps.front().size());
  const auto height = static_cast<int>(filter.taps.size());
  const Anchor anchor = filter.kernel.anchor.value_or(Anchor{width / 2, height / 2});
  const Axis across = axis(filter, shape.width, width, anchor.x);
  const Axis down = axis(filter, shape.height, height, anchor.y);
  const std::int64_t scale = scale_of(filter);
  const bool is_signed = filter.options.dtype == PixelType::int16;

  Pixels output = {{std::ssize(across), std::ssize(down), shape.channels, shape.batch}, {}};
  for (std::int64_t image = 0; image < shape.batch; ++image) {
    const int* first = &input.samples[image * shape.height * shape.row_samples()];
    for (const auto& rows : down) {
      for (const auto& columns : across) {
        for (int channel = 0; channel < shape.channels; ++channel) {
          const std::int64_t sum = window_sum(filter, shape, first + channel, rows, columns);
          const std::int64_t value = rounded_quotient(sum, scale, filter.options.rounding);
          output.samples.push_back(static_cast<int>(
              std::clamp<std::int64_t>(value, is_signed ? -32768 : 0, is_signed ? 32767 : 255)));
        }
      }
    }
  }
  return output;
}

}  // namespace pixkern::reference
