// Copying between ordinary and pinned memory is slower than the bus, so several threads share it.
// Each fills one portion's staging memory while its last portion is on the device.
#include "ops/offload.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <vector>

#include "core/backend.hpp"
#include "cpu/parallel.hpp"

namespace pixkern {
namespace {

constexpr int kMaxThreads = Lane::kMaxKept / 2;

/// Enough portions to keep the threads busy, each outweighing its calls to the driver.
std::int64_t portion_bytes(std::int64_t total) {
  constexpr std::int64_t kMebibyte = 1 << 20;
  if (total <= kMebibyte) return kMebibyte;
  return std::clamp(total / Lane::kMaxKept, kMebibyte / 4, 2 * kMebibyte);
}

/// What a portion covers of the output.
struct Span {
  int first_picture;
  int pictures;
  int y;
  int rows;
};

int pictures_in(const Cargo& cargo) {
  return static_cast<int>(cargo.output.shape.batch / cargo.planes);
}

/// The images of one of the cargo's views that belong to a span's pictures.
template <class Void>
BasicView<Void> images_for(const Span& span, const BasicView<Void>& view, const Cargo& cargo) {
  const std::int64_t each = view.shape.batch / pictures_in(cargo);
  return view.images(span.first_picture * each, span.pictures * each);
}

/// Those images' rows too, for a view as tall as the output.
template <class Void>
BasicView<Void> part_for(const Span& span, const BasicView<Void>& view, const Cargo& cargo) {
  return images_for(span, view, cargo).crop(0, span.y, view.shape.width, span.rows);
}

class Division {
 public:
  explicit Division(const Cargo& cargo)
      : batch_(pictures_in(cargo)), height_(static_cast<int>(cargo.output.shape.height)) {
    std::int64_t sent = 0;
    for (const ConstView& input : cargo.inputs) sent += input.format().bytes();
    const std::int64_t fetched = cargo.output.format().bytes();
    const std::int64_t input_height = cargo.inputs.front().shape.height;
    const std::int64_t row_bytes = std::max(sent / input_height, fetched / height_) / batch_;
    const std::int64_t fitting = portion_bytes(std::max(sent, fetched)) / row_bytes;
    // Neighbouring portions both send the rows between them; keep that to a quarter.
    const auto rows = std::max<std::int64_t>({fitting, 4 * (cargo.footprint.height - 1L), 1});
    rows_ = divide_up(height_, static_cast<int>(divide_up<std::int64_t>(height_, rows)));
    pictures_ = static_cast<int>(
        std::max<std::int64_t>(fitting / std::max<std::int64_t>(input_height, height_), 1));
  }

  std::int64_t count() const { return std::int64_t{divide_up(batch_, pictures_)} * down(); }

  Span operator[](std::int64_t index) const {
    const int picture = static_cast<int>(index / down()) * pictures_;
    const int y = static_cast<int>(index % down()) * rows_;
    return {picture, std::min(pictures_, batch_ - picture), y, std::min(rows_, height_ - y)};
  }

 private:
  int down() const { return divide_up(height_, rows_); }

  int batch_;
  int height_;
  int rows_;
  int pictures_;
};

/// The input rows that travel for a span. They may pass the image's edge, and are folded then.
struct SentRows {
  int first;
  int count;
};

SentRows rows_for(const Span& span, const Cargo& cargo) {
  const auto height = static_cast<int>(cargo.inputs.front().shape.height);
  const int first = span.y + cargo.footprint.top;
  const int count = span.rows + cargo.footprint.height - 1;
  if (count >= height) return {0, height};
  // The device can fill by itself, since a row past the portion's edge is then past the image's.
  return {cargo.border == Border::constant ? std::clamp(first, 0, height - count) : first, count};
}

/// One portion, from the upload of its inputs to the download of its result.
class Trip {
 public:
  Trip(const Cargo& cargo, const Span& span, Device device)
      : cargo_(cargo),
        span_(span),
        rows_(rows_for(span, cargo)),
        destination_(part_for(span, cargo.output, cargo)),
        lane_(backend_for(device).borrow_lane(staging_bytes())),
        output_(destination_.type, destination_.shape, device, lane_->stream) {}

  Portion upload() {
    auto* staging = static_cast<std::uint8_t*>(lane_->staging.get());
    for (const ConstView& input : cargo_.inputs) {
      const Format format = sent_of(input);
      const View staged(staging, format.type, format.shape);
      stage(images_for(span_, input, cargo_), staged);
      views_.push_back(inputs_.emplace_back(staged, output_.device(), lane_->stream));
      staging += room_for(format);
    }
    return {views_, output_, span_.first_picture, span_.y + cargo_.footprint.top - rows_.first,
            lane_->stream};
  }

  void download() const {
    const View staged(lane_->staging.get(), output_.type(), output_.shape());
    copy(output_, staged, lane_->stream);
    copy(staged, destination_);
  }

 private:
  /// Leaves the next input aligned.
  static std::int64_t room_for(const Format& format) {
    return round_up<std::int64_t>(format.bytes(), alignof(std::max_align_t));
  }

  Format sent_of(const ConstView& input) const {
    Format format = images_for(span_, input, cargo_).format();
    format.shape.height = rows_.count;
    return format;
  }

  std::int64_t staging_bytes() const {
    std::int64_t sent = 0;
    for (const ConstView& input : cargo_.inputs) sent += room_for(sent_of(input));
    return std::max(sent, destination_.format().bytes());
  }

  void stage(const ConstView& images, const View& staged) const {
    const PaddedAxis axis(static_cast<int>(images.shape.height), cargo_.border);
    for (std::int64_t image = 0; image < staged.shape.batch; ++image) {
      for (int y = 0; y < rows_.count; ++y) {
        std::memcpy(staged.row(y, image), images.row(axis.fold(rows_.first + y), image),
                    staged.row_bytes());
      }
    }
  }

  const Cargo& cargo_;
  Span span_;
  SentRows rows_;
  View destination_;
  std::shared_ptr<const Lane> lane_;
  std::vector<Image> inputs_;
  std::vector<ConstView> views_;
  Image output_;
};

/// Between the host and `device`, either way.
void ferry(const ConstView& source, const View& destination, Device device) {
  const Cargo cargo = {{&source, 1}, destination, {}, Border::replicate};
  const Division division(cargo);
  const int threads = std::min(thread_limit(), kMaxThreads);
  if (division.count() == 1 || threads == 1) {
    copy(source, destination);
    return;
  }
  synchronize(device);
  cpu::parallel_for(division.count(), threads, [&](std::int64_t index) {
    const Span span = division[index];
    const ConstView part = part_for(span, source, cargo);
    const auto lane = backend_for(device).borrow_lane(part.format().bytes());
    const View staged(lane->staging.get(), part.type, part.shape);
    copy(part, staged, lane->stream);
    copy(staged, part_for(span, destination, cargo), lane->stream);
    synchronize(device, lane->stream);
  });
}

}  // namespace

Image send(const ConstView& host, Device device) {
  Image there(host.type, host.shape, device);
  ferry(host, there, device);
  return there;
}

void fetch(const ConstView& there, const View& host) { ferry(there, host, there.device); }

void offload(const Cargo& cargo, Device device, const std::function<void(const Portion&)>& queue) {
  const Division division(cargo);
  const auto threads =
      static_cast<int>(std::min<std::int64_t>({division.count(), thread_limit(), kMaxThreads}));
  std::atomic<std::int64_t> next = 0;
  const auto work = [&] {
    std::optional<Trip> previous;
    for (std::int64_t index = next++; index < division.count(); index = next++) {
      Trip trip(cargo, division[index], device);
      queue(trip.upload());
      if (previous) previous->download();
      previous.emplace(std::move(trip));
    }
    if (previous) previous->download();
  };
  cpu::parallel_for(threads, threads, [&](std::int64_t /*thread*/) {
    try {
      work();
    } catch (...) {
      next = division.count();  // The other threads stop too.
      throw;
    }
  });
}

}  // namespace pixkern
