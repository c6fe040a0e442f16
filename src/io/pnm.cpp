// PGM and PPM, binary and plain.
#include <cctype>
#include <string>
#include <vector>

#include "io/file.hpp"
#include "io/formats.hpp"

namespace pixkern::io {
namespace {

/// The next character, with a comment standing for the line end that closes it.
int next_character(std::FILE* file) {
  int character = std::getc(file);
  if (character != '#') return character;
  while (character != '\n' && character != '\r' && character != EOF) character = std::getc(file);
  return character;
}

/// Takes one blank after the number too, which is all that precedes binary samples.
std::int64_t read_number(std::FILE* file, const char* what) {
  constexpr std::int64_t kTooLarge = std::int64_t{1} << 40;
  int character = next_character(file);
  while (std::isspace(character) != 0) character = next_character(file);
  if (character == EOF) fail_file("the file is truncated");
  std::int64_t value = 0;
  for (; std::isdigit(character) != 0 && value < kTooLarge; character = next_character(file)) {
    value = 10 * value + (character - '0');
  }
  if (character != EOF && std::isspace(character) == 0) {
    fail_file("bad PGM or PPM: {} is not a whole number of usable size", what);
  }
  return value;
}

bool take(std::FILE* file, char wanted) {
  const int character = std::getc(file);
  if (character != wanted) std::ungetc(character, file);
  return character == wanted;
}

/// Stretches 0 to `white` over the whole range of Sample.
template <class Sample>
void read_samples(std::FILE* file, bool plain, std::int64_t white, const View& image) {
  constexpr std::int64_t kFull = (1 << (8 * sizeof(Sample))) - 1;
  const std::int64_t count = image.shape.samples();
  auto* samples = image.row<Sample>(0);
  if (!plain) read_bytes(file, samples, count * sizeof(Sample));
  if (!plain && white == 255) return;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::uint8_t* bytes = image.row(0) + i * sizeof(Sample);
    const std::int64_t value = plain                 ? read_number(file, "a sample")
                               : sizeof(Sample) == 1 ? bytes[0]
                                                     : 256 * bytes[0] + bytes[1];
    if (value > white)
      fail_file("bad PGM or PPM: the sample {} exceeds the maximum, {}", value, white);
    samples[i] = static_cast<Sample>((value * kFull + white / 2) / white);
  }
}

}  // namespace

Decoded decode_pnm(std::FILE* file) {
  std::string magic(2, ' ');
  read_bytes(file, magic.data(), magic.size());
  const bool plain = magic == "P2" || magic == "P3";
  if (!plain && magic != "P5" && magic != "P6") fail_file(kUnknownFormat);
  const bool has_crlf = take(file, '\r') && take(file, '\n');
  Shape shape;
  shape.channels = magic == "P3" || magic == "P6" ? 3 : 1;
  shape.width = read_number(file, "the width");
  shape.height = read_number(file, "the height");
  const std::int64_t white = read_number(file, "the maximum");
  if (white < 1 || white > 65535)
    fail_file("bad PGM or PPM: the maximum, {}, is not from 1 to 65535", white);

  if (has_crlf) take(file, '\n');

  const bool wide = white > 255;
  Image image = allocate_claimed(wide ? PixelType::uint16 : PixelType::uint8, shape);
  (wide ? read_samples<std::uint16_t> : read_samples<std::uint8_t>)(file, plain, white, image);
  return {std::move(image)};
}

void encode_pnm(std::FILE* file, const ConstView& image, const WriteOptions& /*options*/) {
  const Shape& shape = image.shape;
  const bool wide = image.type == PixelType::uint16;
  const std::string header = fmt::format("P{}\n{} {}\n{}\n", shape.channels == 1 ? 5 : 6,
                                         shape.width, shape.height, wide ? 65535 : 255);
  write_bytes(file, header.data(), header.size());
  std::vector<std::uint8_t> big_endian(wide ? image.row_bytes() : 0);
  for (std::int64_t y = 0; y < shape.height; ++y) {
    for (std::size_t i = 0; i < big_endian.size() / 2; ++i) {
      const std::uint16_t sample = image.row<std::uint16_t>(y)[i];
      big_endian[2 * i] = sample >> 8;
      big_endian[2 * i + 1] = sample & 0xFF;
    }
    write_bytes(file, wide ? big_endian.data() : image.row(y), image.row_bytes());
  }
}

}  // namespace pixkern::io
