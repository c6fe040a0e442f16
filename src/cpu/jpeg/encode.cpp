// Encodes with libjpeg-turbo, a picture on each thread.
#include <cstdio>
// It needs <cstdio> before it, and jerror.h needs it.
#include <jpeglib.h>

#include <jerror.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "core/fail.hpp"
#include "cpu/jpeg/jpeg.hpp"
#include "cpu/jpeg/kernels.hpp"
#include "cpu/parallel.hpp"
#include "cpu/tiles.hpp"

namespace pixkern::cpu {
namespace {

using Bytes = std::vector<std::uint8_t>;

// libjpeg's handlers may leave by any means but returning.
[[noreturn]] void on_error(j_common_ptr codec) {
  std::array<char, JMSG_LENGTH_MAX> message = {};
  codec->err->format_message(codec, message.data());
  throw Error(
      codec->err->msg_code == JERR_OUT_OF_MEMORY ? Error::Kind::memory : Error::Kind::device,
      fmt::format("encode: libjpeg failed: {}", message.data()));
}

/// Collects what libjpeg writes. Its own jpeg_mem_dest leaks if an error follows its growth.
struct Collector : jpeg_destination_mgr {
  explicit Collector(Bytes& bytes) : jpeg_destination_mgr(), file(bytes) {
    init_destination = [](j_compress_ptr codec) { of(codec).take(0); };
    empty_output_buffer = [](j_compress_ptr codec) -> boolean {
      of(codec).take(kChunkBytes);
      return TRUE;
    };
    term_destination = [](j_compress_ptr codec) {
      of(codec).take(kChunkBytes - codec->dest->free_in_buffer);
    };
  }

  static Collector& of(j_compress_ptr codec) { return *static_cast<Collector*>(codec->dest); }

  void take(std::size_t count) {
    file.insert(file.end(), chunk, chunk + count);
    next_output_byte = chunk;
    free_in_buffer = kChunkBytes;
  }

  static constexpr std::size_t kChunkBytes = 16 << 10;
  Bytes& file;
  JOCTET chunk[kChunkBytes];
};

void configure(jpeg_compress_struct& codec, const jpeg::Encoding& job, int picture) {
  const auto& [view, planes, sampling, quantisation] = job.pictures;
  codec.image_width = view.shape.width;
  codec.image_height = view.shape.height;
  codec.input_components = view.shape.channels * planes;
  codec.in_color_space = codec.input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&codec);
  if (sampling.components == 1) jpeg_set_colorspace(&codec, JCS_GRAYSCALE);
  codec.comp_info[0].h_samp_factor = sampling.across;
  codec.comp_info[0].v_samp_factor = sampling.down;
  codec.optimize_coding = job.optimize ? TRUE : FALSE;
  codec.restart_interval = job.restart_interval;
  for (int table = 0; table < 2; ++table) {
    for (int i = 0; i < jpeg::kBlockArea; ++i) {
      codec.quant_tbl_ptrs[table]->quantval[i] =
          quantisation.bases.step(table, i, quantisation.quality_of(picture));
    }
  }
}

void compress(const jpeg::Encoding& job, int picture, Bytes& file) {
  jpeg_error_mgr handlers = {};
  jpeg_compress_struct codec = {};
  codec.err = jpeg_std_error(&handlers);
  handlers.error_exit = on_error;
  jpeg_create_compress(&codec);
  const std::unique_ptr<jpeg_compress_struct, void (*)(j_compress_ptr)> guard(
      &codec, jpeg_destroy_compress);
  Collector collector(file);
  codec.dest = &collector;
  configure(codec, job, picture);

  const InputRaster pixels = job.pictures.raster();
  const int width = job.pictures.width();
  Bytes interleaved(job.pictures.planes > 1 ? 3 * width : 0);
  const auto interleave = JpegKernels::chosen().interleave;
  jpeg_start_compress(&codec, TRUE);
  for (int y = 0; y < job.pictures.height(); ++y) {
    const auto channel = [&](int index) { return pixels.at(picture, y, 0, index); };
    auto* row = interleaved.empty() ? const_cast<JSAMPROW>(channel(0)) : interleaved.data();
    if (!interleaved.empty()) interleave({{channel(0), channel(1), channel(2)}}, width, row);
    jpeg_write_scanlines(&codec, &row, 1);
  }
  jpeg_finish_compress(&codec);
}

}  // namespace

void encode(const jpeg::Encoding& job, const jpeg::FileSink& sink) {
  constexpr double kStepsPerSample = 8;
  constexpr std::int64_t kSamplesAtOnce = 1 << 26;
  const std::int64_t pictures = job.pictures.count();
  const std::int64_t samples = job.pictures.view.shape.samples();
  const int threads = threads_for(kStepsPerSample * static_cast<double>(samples));
  // Files wait for the sink until their round is over.
  const std::int64_t each = divide_up(kSamplesAtOnce, threads * samples / pictures);
  std::vector<Bytes> files(std::min(pictures, threads * std::min<std::int64_t>(each, 256)));
  for (std::int64_t first = 0; first < pictures; first += std::ssize(files)) {
    files.resize(std::min(std::ssize(files), pictures - first));
    parallel_for(std::ssize(files), threads, [&](std::int64_t i) {
      files[i].clear();
      compress(job, static_cast<int>(first + i), files[i]);
    });
    for (const Bytes& file : files) sink(file.data(), file.size());
  }
}

}  // namespace pixkern::cpu
