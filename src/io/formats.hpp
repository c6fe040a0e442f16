// The codecs. Their errors name only the cause; read() and write() add the file.
#pragma once

#include <cstdint>
#include <cstdio>

#include <pixkern/io.hpp>

#include "core/fail.hpp"

namespace pixkern::io {

inline constexpr char kUnknownFormat[] = "it is not a PNG, JPEG, PGM or PPM file";

struct Decoded {
  Image image;
  Metadata metadata = {};
  /// As in EXIF, where 1 is upright.
  int orientation = 1;
};

Decoded decode_png(std::FILE* file);
Decoded decode_jpeg(std::FILE* file);
Decoded decode_pnm(std::FILE* file);

// These get one image that their format can hold. Only JPEG's may be on a GPU.
void encode_png(std::FILE* file, const ConstView& image, const WriteOptions& options);
void encode_jpeg(std::FILE* file, const ConstView& image, const WriteOptions& options);
void encode_pnm(std::FILE* file, const ConstView& image, const WriteOptions& options);
void encode_npy(std::FILE* file, const ConstView& image, const WriteOptions& options);

template <class... Values>
[[noreturn]] void fail_file(fmt::format_string<Values...> message, Values&&... values) {
  fail<Error::Kind::file>(message, std::forward<Values>(values)...);
}

/// The image that a header describes, unless it is past kMaxFilePixels.
inline Image allocate_claimed(PixelType type, const Shape& shape) {
  if (shape.width < 1 || shape.height < 1) fail_file("the header claims no pixels");
  if (shape.width > kMaxFilePixels / shape.height) {
    fail_file("the header claims {}x{} pixels, past the limit of {}", shape.width, shape.height,
              kMaxFilePixels);
  }
  return {type, shape};
}

}  // namespace pixkern::io
