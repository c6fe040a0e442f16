#include <png.h>

#include <array>
#include <bit>
#include <memory>
#include <utility>

#include "io/file.hpp"
#include "io/formats.hpp"
#include "io/orientation.hpp"

namespace pixkern::io {
namespace {

// libpng's handlers may leave by any means but returning.
[[noreturn]] void on_error(png_structp /*png*/, png_const_charp message) {
  fail_file("bad PNG: {}", message);
}
void on_warning(png_structp /*png*/, png_const_charp /*message*/) {}

std::FILE* file_of(png_structp png) { return static_cast<std::FILE*>(png_get_io_ptr(png)); }

struct Handles {
  explicit Handles(png_structp created) : png(created), info(png_create_info_struct(png)) {
    if (info == nullptr) throw std::bad_alloc();
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
  }

  void use_host_byte_order() const {
    if constexpr (std::endian::native == std::endian::little) png_set_swap(png);
  }

  png_structp png;
  png_infop info;
};

void read_metadata(const Handles& handles, Decoded& decoded) {
  png_charp name = nullptr;
  int compression = 0;
  png_bytep data = nullptr;
  png_uint_32 bytes = 0;
  if (png_get_iCCP(handles.png, handles.info, &name, &compression, &data, &bytes) != 0) {
    decoded.metadata.icc_profile.assign(data, data + bytes);
  }
  if (png_get_eXIf_1(handles.png, handles.info, &bytes, &data) != 0) {
    decoded.orientation = exif_orientation({data, bytes});
  }
}

}  // namespace

Decoded decode_png(std::FILE* file) {
  Handles handles(png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning));
  const auto destroy = [](Handles* own) {
    png_destroy_read_struct(&own->png, &own->info, nullptr);
  };
  const std::unique_ptr<Handles, decltype(destroy)> guard(&handles);
  auto [png, info] = handles;
  png_set_read_fn(png, file, [](png_structp self, png_bytep data, std::size_t bytes) {
    read_bytes(file_of(self), data, bytes);
  });
  png_set_crc_action(png, PNG_CRC_DEFAULT, PNG_CRC_ERROR_QUIT);  // Transparency is ancillary too.
  png_read_info(png, info);

  const int kind = png_get_color_type(png, info);
  const bool has_alpha =
      (kind & PNG_COLOR_MASK_ALPHA) != 0 || png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  const Shape shape = {png_get_image_width(png, info), png_get_image_height(png, info),
                       ((kind & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1) + (has_alpha ? 1 : 0)};
  Decoded decoded = {allocate_claimed(
      png_get_bit_depth(png, info) == 16 ? PixelType::uint16 : PixelType::uint8, shape)};
  const View view = decoded.image;

  png_set_expand(png);
  handles.use_host_byte_order();
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  if (std::cmp_not_equal(png_get_channels(png, info), shape.channels))
    fail_file("bad PNG: invalid transparency");
  for (int pass = 0; pass < passes; ++pass) {
    for (std::int64_t y = 0; y < shape.height; ++y) png_read_row(png, view.row(y), nullptr);
  }
  png_read_end(png, info);
  read_metadata(handles, decoded);
  return decoded;
}

void encode_png(std::FILE* file, const ConstView& image, const WriteOptions& options) {
  Handles handles(png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, on_warning));
  const auto destroy = [](Handles* own) { png_destroy_write_struct(&own->png, &own->info); };
  const std::unique_ptr<Handles, decltype(destroy)> guard(&handles);
  auto [png, info] = handles;
  const auto put = [](png_structp self, png_bytep data, std::size_t bytes) {
    write_bytes(file_of(self), data, bytes);
  };
  png_set_write_fn(png, file, put, nullptr);

  constexpr std::array kKinds = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                 PNG_COLOR_TYPE_RGB_ALPHA};
  const Shape& shape = image.shape;
  png_set_IHDR(png, info, shape.width, shape.height, 8 * size_of(image.type),
               kKinds.at(shape.channels - 1), PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  if (const auto& profile = options.metadata.icc_profile; !profile.empty()) {
    png_set_benign_errors(png, 1);  // A profile that PNG forbids is left out.
    png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, profile.data(),
                 profile.size());
  }
  // Several times faster than the defaults, for slightly larger photographs.
  png_set_compression_level(png, 1);
  png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
  png_write_info(png, info);
  handles.use_host_byte_order();
  for (std::int64_t y = 0; y < shape.height; ++y) png_write_row(png, image.row(y));
  png_write_end(png, nullptr);
}

}  // namespace pixkern::io
