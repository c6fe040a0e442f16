// Checks on shapes and views that every operation shares.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <pixkern/image.hpp>

namespace pixkern {

/// Keeps sample coordinates, with any border around them, within an int.
inline constexpr std::int64_t kMaxImageSide = std::int64_t{1} << 28;

/// Such as "640x480", "640x480x3" or "8 of 640x480x3".
std::string describe(const Shape& shape);

/// `operation` and `role` (such as "input") go into the message.
void check_shape(std::string_view operation, std::string_view role, const Shape& shape);
void check_view(std::string_view operation, std::string_view role, const ConstView& view);

/// Whether nothing lies between its rows or its images.
inline bool is_packed(const ConstView& view) {
  return view.row_stride == view.row_bytes() &&
         view.image_stride == view.row_stride * view.shape.height;
}

/// Where the two may overlap, points `input` at a copy, which the caller holds until its work is
/// queued.
[[nodiscard]] std::optional<Image> detach(ConstView& input, const ConstView& output,
                                          const Stream& stream);

}  // namespace pixkern
