// The steps of JPEG, and an encoder. Every device gives libjpeg-turbo's bits. Pixels are uint8, and
// functions that give an image have the three forms of `correlate`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <pixkern/jpeg_tables.hpp>
#include <pixkern/plan.hpp>

namespace pixkern::jpeg {

/// Subtracts 128 from grey pixels, and transforms and quantises each 8x8 block. The last row and
/// column fill up the blocks. A row of the int16 result is a row of blocks, one after another, each
/// of 64 coefficients in natural order.
Image dct_quantize(ConstView plane, const QuantTable& table, const CallOptions& options = {});
void dct_quantize(ConstView plane, View output, const QuantTable& table,
                  const CallOptions& options = {});
Plan plan_dct_quantize(const Format& plane, const QuantTable& table,
                       const CallOptions& options = {});

struct PlaneSize {
  std::int64_t width;
  std::int64_t height;
};

struct InverseOptions {
  /// Of the result, which ends within the last blocks. By default the output's, or all of them.
  std::optional<PlaneSize> size = std::nullopt;
  Stream stream = {};
  std::optional<Device> device = std::nullopt;
};

/// The way back. Any coefficients and steps give the formula's result: nothing overflows.
Image dequantize_idct(ConstView coefficients, const QuantTable& table,
                      const InverseOptions& options = {});
void dequantize_idct(ConstView coefficients, View output, const QuantTable& table,
                     const InverseOptions& options = {});
Plan plan_dequantize_idct(const Format& coefficients, const QuantTable& table,
                          const InverseOptions& options = {});

/// What is kept of the colour of RGB pixels: all, half across, half both ways, or none.
enum class Subsampling { yuv444, yuv422, yuv420, grey };

struct ColourOptions {
  Subsampling subsampling = Subsampling::yuv420;
  /// 3 where a picture's red, green and blue are successive images of the view.
  int planes = 1;
  Stream stream = {};
  std::optional<Device> device = std::nullopt;
};

enum class Component { y, cb, cr };

/// One of the planes that an encoder transforms, filled up to whole blocks.
Image component(ConstView image, Component which, const ColourOptions& options = {});
void component(ConstView image, View output, Component which, const ColourOptions& options = {});
Plan plan_component(const Format& image, Component which, const ColourOptions& options = {});

/// The grey or RGB pixels that saving and loading would give.
Image roundtrip(ConstView image, const Quality& quality, const ColourOptions& options = {});
void roundtrip(ConstView image, View output, const Quality& quality,
               const ColourOptions& options = {});
Plan plan_roundtrip(const Format& image, const Quality& quality, const ColourOptions& options = {});

/// libjpeg's limit, a little below the format's.
inline constexpr std::int64_t kMaxSide = 65500;

struct EncodeOptions {
  Quality quality = 90;
  Subsampling subsampling = Subsampling::yuv420;
  /// Fits the Huffman codes to each picture, for a smaller file with the same pixels.
  bool optimize = false;
  /// The MCUs between restart markers, up to 65535. With 0 there are none.
  int restart_interval = 0;
  /// As in ColourOptions.
  int planes = 1;
  Stream stream = {};
  std::optional<Device> device = std::nullopt;
};

/// A baseline file of one grey or RGB picture. Every way of encoding waits for the stream.
std::vector<std::uint8_t> encode(ConstView image, const EncodeOptions& options = {});
/// A file for each picture.
std::vector<std::vector<std::uint8_t>> encode_batch(ConstView images,
                                                    const EncodeOptions& options = {});

/// Gets the files in order, on the caller's thread. The bytes last until it returns.
using FileSink = std::function<void(const std::uint8_t* file, std::size_t size)>;
void encode_each(ConstView images, const FileSink& sink, const EncodeOptions& options = {});

/// Host memory of the caller's. If it is pinned, a GPU writes straight to it.
struct Buffer {
  void* data;
  std::size_t capacity;
};

/// Puts the files one after another, and gives their sizes. If they do not fit it throws, naming
/// what they need. Nothing past the capacity is written.
std::vector<std::size_t> encode_into(ConstView images, Buffer buffer,
                                     const EncodeOptions& options = {});

}  // namespace pixkern::jpeg
