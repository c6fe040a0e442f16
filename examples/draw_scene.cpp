// Draws a test picture with the things that filters act on: edges, fine rings and smooth shades.
#include <array>
#include <cmath>
#include <cstdint>
#include <exception>
#include <iostream>

#include <pixkern/pixkern.hpp>

namespace pk = pixkern;

namespace {

using Colour = std::array<double, 3>;

/// `y` runs from 0 at the top to 1, and `x` on the same scale.
Colour scene(double x, double y) {
  constexpr double kHorizon = 0.62;
  if (y > kHorizon) {
    const double depth = 1 / (y - kHorizon + 0.03);
    const auto square = std::lround(3 * (x - 0.8) * depth) + std::lround(1.5 * depth);
    return square % 2 == 0 ? Colour{235, 225, 205} : Colour{45, 50, 80};
  }
  if (y > 0.5 + 0.05 * std::sin(7 * x) + 0.015 * std::sin(31 * x)) return {40, 200 - 200 * y, 70};
  if (const double radius = std::hypot(x - 1.1, y - 0.25); radius < 0.18) {
    return {255, 170 + 80 * std::cos(4000 * radius * radius), 40};
  }
  return {60 + 280 * y, 120 + 130 * y, 235 - 60 * y};
}

pk::Image draw(int width, int height) {
  pk::Image picture(pk::PixelType::uint8, {width, height, 3});
  for (int y = 0; y < height; ++y) {
    std::uint8_t* sample = picture.view().row(y);
    for (int x = 0; x < width; ++x) {
      for (const double value : scene(1.0 * x / height, 1.0 * y / height)) {
        *sample++ = static_cast<std::uint8_t>(value);
      }
    }
  }
  return picture;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: draw_scene OUTPUT\n";
    return 2;
  }
  pk::write(argv[1], draw(1280, 800));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
