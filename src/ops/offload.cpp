// Copying between ordinary and pinned memory is slower than the bus, so several threads share it.
// Each fills one portion's staging memory while its last portion is on the device.
#include "ops/offload.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>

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
  int first_image;
  int images;
  int y;
  int rows;
};

class Division {
 public:
  Division(const ConstView& input, const ConstView& output, int footprint_rows)
      : batch_(static_cast<int>(output.shape.batch)),
        height_(static_cast<int>(output.shape.height)) {
    const std::int64_t fitting =
        portion_bytes(std::max(input.format().bytes(), output.format().bytes())) /
        std::max(input.row_bytes(), output.row_bytes());
    // Neighbouring portions both send the rows between them; keep that to a quarter.
    const auto rows = std::max<std::int64_t>({fitting, 4 * (footprint_rows - 1L), 1});
    rows_ = divide_up(height_, static_cast<int>(divide_up<std::int64_t>(height_, rows)));
    images_ = static_cast<int>(
        std::max<std::int64_t>(fitting / std::max(input.shape.height, output.shape.height), 1));
  }

  std::int64_t count() const { return std::int64_t{divide_up(batch_, images_)} * down(); }

  Span operator[](std::int64_t index) const {
    const int image = static_cast<int>(index / down()) * images_;
    const int y = static_cast<int>(index % down()) * rows_;
    return {image, std::min(images_, batch_ - image), y, std::min(rows_, height_ - y)};
  }

 private:
  int down() const { return divide_up(height_, rows_); }

  int batch_;
  int height_;
  int rows_;
  int images_;
};

/// The input rows that travel for a span. They may pass the image's edge, and are folded then.
struct SentRows {
  int first;
  int count;
};

SentRows rows_for(const Span& span, const Footprint& footprint, Border border, int height) {
  const int first = span.y + footprint.top;
  const int count = span.rows + footprint.height - 1;
  if (count >= height) return {0, height};
  // The device can fill by itself, since a row past the portion's edge is then past the image's.
  return {border == Border::constant ? std::clamp(first, 0, height - count) : first, count};
}

/// One portion, from the upload of its input to the download of its result.
class Trip {
 public:
  Trip(const ConstView& input, const View& output, const Span& span, SentRows rows, Device device)
      : Trip({input.type, {input.shape.width, rows.count, input.shape.channels, span.images}},
             output.crop(0, span.y, output.shape.width, span.rows)
                 .images(span.first_image, span.images),
             device) {}

  void upload(const ConstView& images, int first_row, Border border) {
    const View staged(lane_->staging.get(), input_.type(), input_.shape());
    const PaddedAxis axis(static_cast<int>(images.shape.height), border);
    for (std::int64_t image = 0; image < staged.shape.batch; ++image) {
      for (int y = 0; y < staged.shape.height; ++y) {
        std::memcpy(staged.row(y, image), images.row(axis.fold(first_row + y), image),
                    staged.row_bytes());
      }
    }
    copy(staged, input_, lane_->stream);
  }

  Portion portion(int first_image, int top) {
    return {input_, output_, first_image, top, lane_->stream};
  }

  void download() const {
    const View staged(lane_->staging.get(), output_.type(), output_.shape());
    copy(output_, staged, lane_->stream);
    copy(staged, destination_);
  }

 private:
  Trip(const Format& sent, const View& destination, Device device)
      : destination_(destination),
        lane_(
            backend_for(device).borrow_lane(std::max(sent.bytes(), destination.format().bytes()))),
        input_(sent.type, sent.shape, device, lane_->stream),
        output_(destination.type, destination.shape, device, lane_->stream) {}

  View destination_;
  std::shared_ptr<const Lane> lane_;
  Image input_;
  Image output_;
};

}  // namespace

void offload(const ConstView& input, const View& output, const Footprint& footprint, Border border,
             Device device, const std::function<void(const Portion&)>& queue) {
  const Division division(input, output, footprint.height);
  const auto threads =
      static_cast<int>(std::min<std::int64_t>({division.count(), thread_limit(), kMaxThreads}));
  std::atomic<std::int64_t> next = 0;
  const auto work = [&] {
    std::optional<Trip> previous;
    for (std::int64_t index = next++; index < division.count(); index = next++) {
      const Span span = division[index];
      const SentRows rows = rows_for(span, footprint, border, static_cast<int>(input.shape.height));
      Trip trip(input, output, span, rows, device);
      trip.upload(input.images(span.first_image, span.images), rows.first, border);
      queue(trip.portion(span.first_image, span.y + footprint.top - rows.first));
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
