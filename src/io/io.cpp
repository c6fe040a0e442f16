// Picks a file's codec.
#include <pixkern/io.hpp>

#include <algorithm>
#include <cctype>
#include <optional>
#include <string>

#include "core/view.hpp"
#include "io/file.hpp"
#include "io/formats.hpp"
#include "io/orientation.hpp"

namespace pixkern {
namespace {

namespace fs = std::filesystem;

/// Starts the message of any failure with the operation and the file.
auto naming(const char* operation, const fs::path& path, auto work) {
  const auto named = [&](std::string_view cause) {
    return fmt::format("{}: {}: {}", operation, path.string(), cause);
  };
  try {
    return work();
  } catch (const Error& error) {
    throw Error(error.kind(), named(error.what()), error.code());
  } catch (const fs::filesystem_error& error) {
    throw Error(Error::Kind::file, named(error.code().message()), error.code());
  }
}

// One byte tells the formats apart, and is all that a pipe can take back.
io::Decoded decode(std::FILE* file) {
  const int first = std::ungetc(std::getc(file), file);
  if (std::ferror(file) != 0) io::fail_system();
  switch (first) {
    case 0x89:
      return io::decode_png(file);
    case 0xFF:
      return io::decode_jpeg(file);
    case 'P':
      return io::decode_pnm(file);
    case EOF:
      io::fail_file("the file is empty");
    default:
      io::fail_file(io::kUnknownFormat);
  }
}

using Encoder = void (*)(std::FILE*, const ConstView&, const WriteOptions&);

Encoder encoder_named_by(const fs::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (extension == ".png") return io::encode_png;
  if (extension == ".jpg" || extension == ".jpeg") return io::encode_jpeg;
  if (extension == ".pgm" || extension == ".ppm" || extension == ".pnm") return io::encode_pnm;
  if (extension == ".npy") return io::encode_npy;
  fail("the extension names no format; use .png, .jpg, .pgm, .ppm or .npy");
}

Encoder checked_encoder(const fs::path& path, PixelType type, const Shape& shape) {
  const Encoder encoder = encoder_named_by(path);
  const bool is_jpeg = encoder == io::encode_jpeg;
  if (shape.batch != 1) fail("a file holds one image, not {}; write each by itself", shape.batch);
  if (type != PixelType::uint8 && type != PixelType::uint16 && encoder != io::encode_npy) {
    fail("this format cannot hold {} pixels; use .npy, or the dtype uint8", name_of(type));
  }
  if (type == PixelType::uint16 && is_jpeg) fail("JPEG cannot hold uint16 pixels; use .png");
  if (shape.channels % 2 == 0 && (is_jpeg || encoder == io::encode_pnm)) {
    fail("this format cannot hold an alpha channel; use .png");
  }
  if (is_jpeg && std::max(shape.width, shape.height) > jpeg::kMaxSide) {
    fail("JPEG cannot hold a side over {} pixels; use .png", jpeg::kMaxSide);
  }
  io::check_replaceable(path);
  return encoder;
}

}  // namespace

Image read(const fs::path& path, Metadata* metadata) {
  return naming("read", path, [&] {
    io::Decoded decoded = decode(io::open_file(path, "rb").get());
    if (metadata != nullptr) *metadata = std::move(decoded.metadata);
    return io::turn_upright(std::move(decoded.image), decoded.orientation);
  });
}

void check_writable(const fs::path& path, PixelType type, const Shape& shape) {
  check_shape("write", "image", shape);
  naming("write", path, [&] { checked_encoder(path, type, shape); });
}

void write(const fs::path& path, const Image& image, const WriteOptions& options) {
  synchronize(image.device(), image.stream());
  write(path, image.view(), options);
}

void write(const fs::path& path, ConstView image, const WriteOptions& options) {
  check_view("write", "image", image);
  naming("write", path, [&] {
    const Encoder encode = checked_encoder(path, image.type, image.shape);
    std::optional<Image> download;
    if (image.device != Device::cpu() && encode != io::encode_jpeg)
      image = download.emplace(image, Device::cpu());
    io::replace_file(path, [&](std::FILE* file) { encode(file, image, options); });
  });
}

}  // namespace pixkern
