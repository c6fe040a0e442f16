#include "io/orientation.hpp"

#include <algorithm>
#include <utility>

namespace pixkern::io {

int exif_orientation(std::span<const std::uint8_t> exif) {
  constexpr std::size_t kOrientationTag = 0x112;
  constexpr std::size_t kEntryBytes = 12;
  // Anything past the end reads as 0.
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    if (at + bytes > exif.size()) return value;
    for (std::size_t i = 0; i < bytes; ++i) {
      value = value << 8 | exif[at + (exif[0] == 'M' ? i : bytes - 1 - i)];
    }
    return value;
  };
  if (number(2, 2) != 42) return 1;
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + i * kEntryBytes;
    if (number(entry, 2) != kOrientationTag) continue;
    const std::size_t value = number(entry + 8, 2);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  }
  return 1;
}

Image turn_upright(Image stored, int orientation) {
  if (orientation == 1) return stored;
  const ConstView from = stored;
  const std::int64_t pixel_bytes = std::int64_t{from.shape.channels} * size_of(from.type);
  const std::uint8_t* first = from.row(0);
  std::int64_t x_step = pixel_bytes;
  std::int64_t y_step = from.row_stride;
  if (orientation == 2 || orientation == 3 || orientation >= 7) {
    first += (from.shape.width - 1) * x_step;
    x_step = -x_step;
  }
  if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7) {
    first += (from.shape.height - 1) * y_step;
    y_step = -y_step;
  }
  Shape shape = from.shape;
  if (orientation >= 5) {
    std::swap(shape.width, shape.height);
    std::swap(x_step, y_step);
  }

  Image upright(from.type, shape);
  std::uint8_t* to = upright.view().row(0);
  for (std::int64_t y = 0; y < shape.height; ++y) {
    for (std::int64_t x = 0; x < shape.width; ++x) {
      to = std::copy_n(first + y * y_step + x * x_step, pixel_bytes, to);
    }
  }
  return upright;
}

}  // namespace pixkern::io
