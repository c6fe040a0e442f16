// Takes one 8x8 block through JPEG's steps at quality 75, and prints each.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iomanip>
#include <iostream>

#include <pixkern/pixkern.hpp>

namespace pk = pixkern;

namespace {

template <class Value>
void print(const char* title, const Value* values) {
  std::cout << title << '\n';
  for (int i = 0; i < 64; ++i) std::cout << std::setw(6) << +values[i] << (i % 8 == 7 ? "\n" : "");
}

}  // namespace

int main() try {
  // Concentric squares: 4 on the rim, and 1 in the middle.
  pk::jpeg::Block<std::uint8_t> pixels = {};
  for (int i = 0; i < 64; ++i)
    pixels[i] = (std::max(std::abs(2 * (i % 8) - 7), std::abs(2 * (i / 8) - 7)) + 1) / 2;

  // Host pixels travel to the last device listed: a GPU where there is one.
  const pk::Device device = pk::devices().back().device;
  const pk::jpeg::QuantTable table = pk::jpeg::quant_table(75);
  const pk::Image coefficients = pk::jpeg::dct_quantize(
      {pixels.data(), pk::PixelType::uint8, {8, 8}}, table, {.device = device});
  const pk::Image restored = pk::jpeg::dequantize_idct(coefficients, table, {.device = device});

  print("pixels", pixels.data());
  print("table", table.natural().data());
  print("table in zigzag order", table.zigzag().data());
  print("reciprocal table", table.reciprocal().data());
  print("coefficients", coefficients.view().row<std::int16_t>(0));
  print("reconstruction", restored.view().row(0));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
