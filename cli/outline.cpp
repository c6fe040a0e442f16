#include "outline.hpp"

#include <algorithm>
#include <array>

namespace pixkern::cli {
namespace {

/// Each sample is all zeros or all ones, so its first byte is the same colour in 8 bits.
using Colour = std::array<std::uint16_t, kMaxChannels>;
constexpr Colour kBlack = {0, 0, 0, 0xFFFF};
constexpr Colour kGreen = {0, 0xFFFF, 0, 0xFFFF};

/// `right` and `bottom` are just past it.
struct Box {
  std::int64_t left;
  std::int64_t top;
  std::int64_t right;
  std::int64_t bottom;
};

void fill(const View& canvas, const Box& box, const Colour& colour) {
  const std::int64_t left = std::max<std::int64_t>(box.left, 0);
  const std::int64_t top = std::max<std::int64_t>(box.top, 0);
  const std::int64_t width = std::min(box.right, canvas.shape.width) - left;
  const std::int64_t height = std::min(box.bottom, canvas.shape.height) - top;
  if (width <= 0 || height <= 0) return;
  copy_strided(colour.data(), {0, 0, 0, sizeof(colour[0])}, canvas.crop(left, top, width, height));
}

/// It covers the window's outermost pixels, so that it shows at the picture's edge too, and grows
/// outwards.
void frame(const View& canvas, const Match& match, std::int64_t thickness, const Colour& colour) {
  const std::int64_t left = match.left + 1 - thickness;
  const std::int64_t top = match.top + 1 - thickness;
  const std::int64_t right = match.left + match.width - 1 + thickness;
  const std::int64_t bottom = match.top + match.height - 1 + thickness;
  fill(canvas, {left, top, right, top + thickness}, colour);
  fill(canvas, {left, bottom - thickness, right, bottom}, colour);
  fill(canvas, {left, top, left + thickness, bottom}, colour);
  fill(canvas, {right - thickness, top, right, bottom}, colour);
}

}  // namespace

Format outlined_format(const Image& picture) {
  return {picture.type(),
          {picture.shape().width, picture.shape().height, has_transparency(picture) ? 4 : 3}};
}

Picture outlined(const Picture& picture, const std::vector<Match>& matches) {
  const auto [type, shape] = outlined_format(picture.pixels);
  Image canvas = convert_pixels(picture.pixels, shape.channels, type);
  // A large picture is looked at reduced.
  const std::int64_t line = 1 + std::max(shape.width, shape.height) / 1000;
  // One of the two colours shows on any ground.
  for (const Match& match : matches) frame(canvas, match, 2 * line, kBlack);
  for (const Match& match : matches) frame(canvas, match, line, kGreen);
  // A grey picture's profile does not describe colours.
  return {std::move(canvas), picture.pixels.shape().channels < 3 ? Metadata() : picture.metadata};
}

}  // namespace pixkern::cli
