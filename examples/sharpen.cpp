// Sharpens a picture on the last device listed: a GPU where there is one.
#include <exception>
#include <iostream>

#include <pixkern/pixkern.hpp>

namespace pk = pixkern;

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: sharpen INPUT OUTPUT\n";
    return 2;
  }
  const pk::Image photo = pk::read(argv[1]).to(pk::devices().back().device);
  const pk::Kernel sharpen({{0, -1, 0}, {-1, 6, -1}, {0, -1, 0}}, {.scale = pk::Scale::sum()});
  pk::write(argv[2], pk::correlate(photo, sharpen, {.border = pk::Border::replicate}));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
