#include "io/formats.hpp"

// jpeglib.h needs <cstdio> before it, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "io/file.hpp"
#include "io/orientation.hpp"

namespace pixkern::io {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr int kProfileMarker = JPEG_APP0 + 2;

// libjpeg's handlers may leave by any means but returning.
[[noreturn]] void on_error(j_common_ptr codec) {
  if (codec->err->msg_code == JWRN_JPEG_EOF) fail_file("the file is truncated");
  std::array<char, JMSG_LENGTH_MAX> message = {};
  codec->err->format_message(codec, message.data());
  fail_file("bad or unsupported JPEG: {}", message.data());
}

/// Whether `count` bytes that libjpeg has just skipped are harmless. After a scan, only padding is:
/// other leftovers mean that the decoder lost its place.
bool are_stray_bytes(const jpeg_decompress_struct& codec, int count) {
  const auto& file = *static_cast<const std::vector<JOCTET>*>(codec.client_data);
  const auto taken = std::span(file).first(file.size() - codec.src->bytes_in_buffer);
  const auto skipped = taken.last(std::min<std::size_t>(count, taken.size()));
  return codec.input_scan_number == 0 ||
         std::ranges::adjacent_find(skipped, std::not_equal_to<>()) == skipped.end();
}

// libjpeg only warns of a damaged scan, and makes up the rest of the picture.
void on_message(j_common_ptr codec, int level) {
  if (level >= 0) return;
  const int code = codec->err->msg_code;
  const bool harmless =
      code == JWRN_EXTRANEOUS_DATA
          ? are_stray_bytes(*reinterpret_cast<j_decompress_ptr>(codec), codec->err->msg_parm.i[0])
          : code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL ||
                code == JWRN_BOGUS_ICC;
  if (!harmless) on_error(codec);
}

jpeg_error_mgr throwing_handlers() {
  jpeg_error_mgr handlers = {};
  jpeg_std_error(&handlers);
  handlers.error_exit = on_error;
  handlers.emit_message = on_message;
  return handlers;
}

void read_metadata(jpeg_decompress_struct& codec, Decoded& decoded) {
  constexpr std::string_view kExifPrefix("Exif\0\0", 6);
  for (auto* marker = codec.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view text(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (marker->marker != kExifMarker || !text.starts_with(kExifPrefix)) continue;
    decoded.orientation =
        exif_orientation(std::span(marker->data, marker->data_length).subspan(kExifPrefix.size()));
    break;
  }
  JOCTET* profile = nullptr;
  unsigned bytes = 0;
  if (jpeg_read_icc_profile(&codec, &profile, &bytes) == TRUE) {
    const std::unique_ptr<void, void (*)(void*)> guard(profile, std::free);
    decoded.metadata.icc_profile.assign(profile, profile + bytes);
  }
}

/// In numbered segments, as Annex B of ICC.1 says.
void write_profile(std::FILE* file, std::span<const std::uint8_t> profile) {
  constexpr char kName[] = "ICC_PROFILE";
  constexpr std::size_t kOverhead = 2 + sizeof kName + 2;
  constexpr std::size_t kMostOfSegment = 0xFFFF - kOverhead;
  const std::size_t segments = (profile.size() + kMostOfSegment - 1) / kMostOfSegment;
  if (segments > 255) fail("JPEG cannot hold an ICC profile of {} bytes; use .png", profile.size());
  for (std::size_t number = 1; number <= segments; ++number) {
    const std::size_t size = std::min(profile.size(), kMostOfSegment);
    const std::string opening =
        fmt::format("\xFF{}{}{}{}{}{}", static_cast<char>(kProfileMarker),
                    static_cast<char>((size + kOverhead) >> 8), static_cast<char>(size + kOverhead),
                    std::string_view(kName, sizeof kName), static_cast<char>(number),
                    static_cast<char>(segments));
    write_bytes(file, opening.data(), opening.size());
    write_bytes(file, profile.data(), size);
    profile = profile.subspan(size);
  }
}

}  // namespace

Decoded decode_jpeg(std::FILE* file) {
  jpeg_error_mgr handlers = throwing_handlers();
  jpeg_decompress_struct codec = {};
  codec.err = &handlers;
  jpeg_create_decompress(&codec);
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> guard(
      &codec, jpeg_destroy_decompress);
  std::vector<JOCTET> bytes = read_rest(file);
  codec.client_data = &bytes;
  jpeg_mem_src(&codec, bytes.data(), bytes.size());
  jpeg_save_markers(&codec, kExifMarker, 0xFFFF);
  jpeg_save_markers(&codec, kProfileMarker, 0xFFFF);
  jpeg_read_header(&codec, TRUE);
  if (codec.out_color_space != JCS_GRAYSCALE && codec.out_color_space != JCS_RGB) {
    fail_file("this JPEG is {}; save it as grey or RGB",
              codec.out_color_space == JCS_CMYK ? "CMYK" : "in an unknown colour space");
  }

  Decoded decoded = {allocate_claimed(
      PixelType::uint8, {codec.image_width, codec.image_height, codec.num_components})};
  read_metadata(codec, decoded);
  jpeg_start_decompress(&codec);
  while (codec.output_scanline < codec.output_height) {
    JSAMPROW row = decoded.image.view().row(codec.output_scanline);
    jpeg_read_scanlines(&codec, &row, 1);
  }
  jpeg_finish_decompress(&codec);
  return decoded;
}

void encode_jpeg(std::FILE* file, const ConstView& image, const WriteOptions& options) {
  const auto store = [&](const std::uint8_t* bytes, std::size_t size) {
    // The start of the image and JFIF's segment stay first.
    constexpr std::size_t kOpeningBytes = 20;
    write_bytes(file, bytes, kOpeningBytes);
    // A profile of colours cannot describe their grey.
    if (image.shape.channels == 1 || options.subsampling != jpeg::Subsampling::grey)
      write_profile(file, options.metadata.icc_profile);
    write_bytes(file, bytes + kOpeningBytes, size - kOpeningBytes);
  };
  jpeg::encode_each(
      image, store,
      {options.quality, options.subsampling, options.optimize, options.restart_interval});
}

}  // namespace pixkern::io
