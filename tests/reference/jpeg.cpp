#include "reference/jpeg.hpp"

#include <cstdio>
// It needs <cstdio> before it.
#include <jpeglib.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

namespace pixkern::reference {
namespace {

/// An error ends the test program, with libjpeg's message.
struct Reader {
  explicit Reader(const File& file) {
    codec.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, file.data(), file.size());
    jpeg_read_header(&codec, TRUE);
  }
  ~Reader() { jpeg_destroy_decompress(&codec); }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  jpeg_error_mgr errors = {};
  jpeg_decompress_struct codec = {};
};

using Matrix = std::array<std::array<std::int64_t, 8>, 8>;

Matrix cosines() {
  constexpr int kLeftHalf[8][4] = {{8192, 8192, 8192, 8192},     {11363, 9633, 6437, 2260},
                                   {10703, 4433, -4433, -10703}, {9633, -2259, -11362, -6436},
                                   {8192, -8192, -8192, 8192},   {6437, -11362, 2261, 9633},
                                   {4433, -10704, 10704, -4433}, {2260, -6436, 9633, -11363}};
  Matrix matrix = {};
  for (int y = 0; y < 8; ++y) {
    for (int x = 0; x < 4; ++x) {
      matrix[y][x] = kLeftHalf[y][x];
      matrix[y][7 - x] = y % 2 == 0 ? kLeftHalf[y][x] : -kLeftHalf[y][x];
    }
  }
  return matrix;
}

Matrix matrix_of(auto entry) {
  Matrix matrix = {};
  for (int i = 0; i < 64; ++i) matrix[i / 8][i % 8] = entry(i / 8, i % 8);
  return matrix;
}

Matrix transposed(const Matrix& matrix) {
  return matrix_of([&](int y, int x) { return matrix[x][y]; });
}

Matrix rounded_product(const Matrix& a, const Matrix& b, int shift) {
  return matrix_of([&](int y, int x) {
    std::int64_t sum = std::int64_t{1} << (shift - 1);
    for (int i = 0; i < 8; ++i) sum += a[y][i] * b[i][x];
    return sum >> shift;
  });
}

/// Calls `visit(image, block row, block column)`.
void for_each_block(const Shape& coefficients, auto visit) {
  for (std::int64_t row = 0; row < coefficients.batch * coefficients.height; ++row) {
    for (std::int64_t column = 0; column < coefficients.width / 64; ++column)
      visit(row / coefficients.height, row % coefficients.height, column);
  }
}

}  // namespace

File libjpeg_encode(const ConstView& picture, const jpeg::EncodeOptions& options) {
  using enum jpeg::Subsampling;
  jpeg_error_mgr errors = {};
  jpeg_compress_struct codec = {};
  codec.err = jpeg_std_error(&errors);
  jpeg_create_compress(&codec);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&codec, &bytes, &size);
  codec.image_width = picture.shape.width;
  codec.image_height = picture.shape.height;
  codec.input_components = picture.shape.channels;
  codec.in_color_space = picture.shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&codec);
  jpeg_set_quality(&codec, options.quality.levels.front(), TRUE);
  for (int i = 0; const jpeg::QuantTable& table : options.quality.tables) {
    jpeg::Block<unsigned> steps = {};
    std::ranges::copy(table.natural(), steps.begin());
    jpeg_add_quant_table(&codec, i++, steps.data(), 100, TRUE);
  }
  if (options.subsampling == grey) jpeg_set_colorspace(&codec, JCS_GRAYSCALE);
  if (options.subsampling != yuv420) codec.comp_info[0].v_samp_factor = 1;
  if (options.subsampling == yuv444) codec.comp_info[0].h_samp_factor = 1;
  codec.optimize_coding = options.optimize ? TRUE : FALSE;
  codec.restart_interval = options.restart_interval;
  jpeg_start_compress(&codec, TRUE);
  while (codec.next_scanline < codec.image_height) {
    auto* row = const_cast<JSAMPROW>(picture.row(codec.next_scanline));
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
  jpeg_destroy_compress(&codec);
  File file(bytes, bytes + size);
  std::free(bytes);
  return file;
}

Image libjpeg_decode(const File& file, int channels) {
  Reader reader(file);
  jpeg_decompress_struct& codec = reader.codec;
  codec.out_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  Image image(PixelType::uint8, {codec.image_width, codec.image_height, channels});
  jpeg_start_decompress(&codec);
  while (codec.output_scanline < codec.output_height) {
    JSAMPROW row = image.view().row(codec.output_scanline);
    jpeg_read_scanlines(&codec, &row, 1);
  }
  return image;
}

std::vector<Image> libjpeg_coefficients(const File& file) {
  Reader reader(file);
  jpeg_decompress_struct& codec = reader.codec;
  const jvirt_barray_ptr* arrays = jpeg_read_coefficients(&codec);
  std::vector<Image> components;
  for (int i = 0; i < codec.num_components; ++i) {
    const jpeg_component_info& component = codec.comp_info[i];
    const Shape shape = {64 * std::int64_t{component.width_in_blocks}, component.height_in_blocks};
    const View to = components.emplace_back(PixelType::int16, shape);
    for (int y = 0; y < shape.height; ++y) {
      const auto* rows = codec.mem->access_virt_barray(reinterpret_cast<j_common_ptr>(&codec),
                                                       arrays[i], y, 1, FALSE);
      std::memcpy(to.row(y), rows[0], to.row_bytes());
    }
  }
  return components;
}

Image dct_quantize(const ConstView& plane, const jpeg::QuantTable& table) {
  const Shape& shape = plane.shape;
  Image result(PixelType::int16,
               {(shape.width + 7) / 8 * 64, (shape.height + 7) / 8, 1, shape.batch});
  const Matrix m = cosines();
  for_each_block(result.shape(), [&](std::int64_t image, std::int64_t row, std::int64_t column) {
    const Matrix centred = matrix_of([&](int y, int x) {
      return plane.row(std::min(8 * row + y, shape.height - 1),
                       image)[std::min(8 * column + x, shape.width - 1)] -
             128;
    });
    const Matrix spectrum = rounded_product(m, rounded_product(centred, transposed(m), 11), 15);
    for (int i = 0; i < 64; ++i) {
      const std::int64_t value = spectrum[i / 8][i % 8];
      const std::int64_t step = table.natural()[i];
      result.view().row<std::int16_t>(row, image)[64 * column + i] = static_cast<std::int16_t>(
          (value < 0 ? -1 : 1) * ((std::abs(value) + 4 * step) / (8 * step)));
    }
  });
  return result;
}

Image dequantize_idct(const ConstView& coefficients, const jpeg::QuantTable& table) {
  const Shape& shape = coefficients.shape;
  Image result(PixelType::uint8, {shape.width / 8, shape.height * 8, 1, shape.batch});
  const Matrix m = cosines();
  for_each_block(shape, [&](std::int64_t image, std::int64_t row, std::int64_t column) {
    const Matrix spectrum = matrix_of([&](int y, int x) {
      return std::int64_t{table.natural()[8 * y + x]} *
             coefficients.row<std::int16_t>(row, image)[64 * column + std::int64_t{8} * y + x];
    });
    const Matrix centred = rounded_product(rounded_product(transposed(m), spectrum, 11), m, 18);
    for (int i = 0; i < 64; ++i) {
      result.view().row(8 * row + i / 8, image)[8 * column + i % 8] =
          std::clamp<std::int64_t>(centred[i / 8][i % 8] + 128, 0, 255);
    }
  });
  return result;
}

}  // namespace pixkern::reference
