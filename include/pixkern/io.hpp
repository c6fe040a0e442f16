#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include <pixkern/image.hpp>
#include <pixkern/jpeg.hpp>

namespace pixkern {

/// Files that claim more pixels than this are refused before any memory is taken.
inline constexpr std::int64_t kMaxFilePixels = std::int64_t{1} << 30;

/// What a file holds beside its pixels.
struct Metadata {
  std::vector<std::uint8_t> icc_profile = {};
};

struct WriteOptions {
  /// These four are for JPEG, as in jpeg::EncodeOptions.
  jpeg::Quality quality = 90;
  jpeg::Subsampling subsampling = jpeg::Subsampling::yuv420;
  bool optimize = false;
  int restart_interval = 0;
  /// Stored by PNG and JPEG.
  Metadata metadata = {};
};

/// Reads a PNG, JPEG, PGM or PPM file, known by its content, into host memory, upright.
Image read(const std::filesystem::path& path, Metadata* metadata = nullptr);

/// Writes the format that the extension names: .png, .jpg, .jpeg, .pgm, .ppm, .pnm or .npy. The
/// file appears whole or not at all. On a GPU, an Image is read behind the work that made it, and a
/// view on the default stream; a JPEG is encoded there.
void write(const std::filesystem::path& path, const Image& image, const WriteOptions& options = {});
void write(const std::filesystem::path& path, ConstView image, const WriteOptions& options = {});

/// Throws what `write` would for such an image, so that a caller can ask before the work is done.
void check_writable(const std::filesystem::path& path, PixelType type, const Shape& shape);

}  // namespace pixkern
