#include <pixkern/jpeg.hpp>

#include <algorithm>

#include "core/backend.hpp"
#include "ops/jpeg/pictures.hpp"
#include "ops/jpeg/tables.hpp"
#include "ops/offload.hpp"

namespace pixkern::jpeg {
namespace {

constexpr std::string_view kName = "encode";

Encoding job_of(const ConstView& images, const EncodeOptions& options) {
  check_view(kName, "image", images);
  check_travel(kName, images.device, options.device);
  const int planes = options.planes;
  const Sampling sampling = sampling_of(kName, images.format(), planes, options.subsampling);
  if (std::max(images.shape.width, images.shape.height) > kMaxSide) {
    fail("encode: the image is {}, and JPEG cannot hold a side over {} pixels; cut it up",
         describe(images.shape), kMaxSide);
  }
  if (options.restart_interval < 0 || options.restart_interval > 65535) {
    fail("encode: the restart interval is {}; use 1 to 65535 MCUs, or 0 for none",
         options.restart_interval);
  }
  return {{images, planes, sampling,
           quantisation_of(kName, options.quality, images.shape.batch / planes)},
          options.optimize,
          options.restart_interval,
          {}};
}

template <class Byte>
auto bytes_at(Byte* data, std::size_t size) {
  return std::conditional_t<std::is_const_v<Byte>, ConstView, View>(
      data, PixelType::uint8, {static_cast<std::int64_t>(size), 1});
}

void run(Encoding job, const FileSink& sink, const EncodeOptions& options) {
  ConstView& images = job.pictures.view;
  const Device device = options.device.value_or(images.device);
  std::optional<Image> sent;
  if (device != images.device) images = sent.emplace(send(images, device));
  backend_for(device).encode(job, sink, sent ? Stream() : options.stream);
}

}  // namespace

void encode_each(ConstView images, const FileSink& sink, const EncodeOptions& options) {
  run(job_of(images, options), sink, options);
}

std::vector<std::uint8_t> encode(ConstView image, const EncodeOptions& options) {
  Encoding job = job_of(image, options);
  if (const std::int64_t count = job.pictures.count(); count > 1)
    fail("encode: a file holds one picture, not {}; use encode_batch", count);
  std::vector<std::uint8_t> kept;
  run(
      std::move(job),
      [&](const std::uint8_t* file, std::size_t size) { kept.assign(file, file + size); }, options);
  return kept;
}

std::vector<std::vector<std::uint8_t>> encode_batch(ConstView images,
                                                    const EncodeOptions& options) {
  std::vector<std::vector<std::uint8_t>> files;
  const auto keep = [&](const std::uint8_t* file, std::size_t size) {
    files.emplace_back(file, file + size);
  };
  encode_each(images, keep, options);
  return files;
}

std::vector<std::size_t> encode_into(ConstView images, Buffer buffer,
                                     const EncodeOptions& options) {
  Encoding job = job_of(images, options);
  if (buffer.data == nullptr && buffer.capacity > 0) fail("encode: the buffer has a null pointer");
  job.destination = buffer;
  auto* start = static_cast<std::uint8_t*>(buffer.data);
  const auto snapshot = detach(job.pictures.view, bytes_at(start, buffer.capacity), options.stream);
  std::vector<std::size_t> sizes;
  std::size_t total = 0;
  const auto place = [&](const std::uint8_t* file, std::size_t size) {
    if (total + size <= buffer.capacity && file != start + total) {
      // Unlike memcpy, this takes several threads for a large file.
      backend_for(Device::cpu()).copy(bytes_at(file, size), bytes_at(start + total, size), {});
    }
    total += sizes.emplace_back(size);
  };
  run(std::move(job), place, options);
  if (total > buffer.capacity) {
    fail("encode: the buffer holds {} bytes but {} are needed; give a larger one", buffer.capacity,
         total);
  }
  return sizes;
}

}  // namespace pixkern::jpeg
