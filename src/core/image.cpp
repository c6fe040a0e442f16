#include <pixkern/image.hpp>

#include <cstring>
#include <utility>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/view.hpp"

namespace pixkern {
namespace {

std::shared_ptr<void> allocate(PixelType type, const Shape& shape, Device device,
                               const Stream& stream) {
  check_shape("Image", "image", shape);
  return backend_for(device).allocate(Format{type, shape}.bytes(), stream);
}

bool are_two_gpus(Device a, Device b) { return a != b && a != Device::cpu() && b != Device::cpu(); }

void check_alike(std::string_view operation, const ConstView& source,
                 const ConstView& destination) {
  check_view(operation, "source", source);
  check_view(operation, "destination", destination);
  if (source.shape != destination.shape || source.type != destination.type) {
    fail("{}: the source is {} {} but the destination is {} {}; they must be alike", operation,
         describe(source.shape), name_of(source.type), describe(destination.shape),
         name_of(destination.type));
  }
}

}  // namespace

Image::Image(PixelType type, Shape shape, Device device, const Stream& stream)
    : stream_(device == Device::cpu() ? Stream() : stream),
      memory_(allocate(type, shape, device, stream)),
      view_(memory_.get(), type, shape, device) {}

Image::Image(ConstView source, Device device, const Stream& stream)
    : Image(source.type, source.shape, device, stream) {
  copy(source, view_, stream);
}

// What is moved from keeps a null view, which every operation refuses.
Image::Image(Image&& other) noexcept : view_(other.view_) { *this = std::move(other); }

Image& Image::operator=(Image&& other) noexcept {
  memory_ = std::move(other.memory_);
  stream_ = std::move(other.stream_);
  view_ = other.view_;
  other.view_.data = other.memory_.get();
  return *this;
}

Image Image::to(Device device) const {
  if (are_two_gpus(view_.device, device)) return {to(Device::cpu(), stream_), device};
  return to(device, stream_);
}

void copy(ConstView source, View destination, const Stream& stream) {
  check_alike("copy", source, destination);
  if (are_two_gpus(source.device, destination.device)) {
    fail(
        "copy: a stream cannot order both {} and {}; use Image::to(device), or copy through the "
        "host",
        source.device.name(), destination.device.name());
  }
  const Device device = source.device == Device::cpu() ? destination.device : source.device;
  const Backend& backend = backend_for(device);
  const auto snapshot = detach(source, destination, stream);
  backend.copy(source, destination, stream);
}

void copy_channel(ConstView source, View destination, int channel) {
  check_alike("copy_channel", source, destination);
  if (source.device != Device::cpu() || destination.device != Device::cpu()) {
    fail("copy_channel: both views must be on the host; use to(Device::cpu())");
  }
  const Shape& shape = source.shape;
  if (channel < 0 || channel >= shape.channels) {
    fail("copy_channel: there is no channel {}; use 0 to {}", channel, shape.channels - 1);
  }
  const auto snapshot = detach(source, destination, {});
  const std::int64_t size = size_of(source.type);
  for (std::int64_t image = 0; image < shape.batch; ++image) {
    for (std::int64_t y = 0; y < shape.height; ++y) {
      for (auto at = channel * size; at < source.row_bytes(); at += shape.channels * size) {
        std::memcpy(destination.row(y, image) + at, source.row(y, image) + at, size);
      }
    }
  }
}

}  // namespace pixkern
