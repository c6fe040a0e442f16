#include <pixkern/compare.hpp>

#include <algorithm>
#include <cmath>
#include <span>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/view.hpp"
#include "ops/checks.hpp"
#include "ops/offload.hpp"

namespace pixkern {
namespace {

void check_pair(std::string_view operation, const ConstView& a, const ConstView& b) {
  check_view(operation, "first image", a);
  check_view(operation, "second image", b);
  check_real(operation, "first image", a.type);
  if (a.type != b.type) {
    fail<Error::Kind::pixel_type>("{}: the images are {} and {}; convert one of them", operation,
                                  name_of(a.type), name_of(b.type));
  }
  if (a.shape != b.shape) {
    fail("{}: the images are {} and {}; give them one shape", operation, describe(a.shape),
         describe(b.shape));
  }
  if (a.device != b.device) {
    fail("{}: the images are on {} and {}; move one of them", operation, a.device.name(),
         b.device.name());
  }
}

/// Where both are packed, gives them fewer and longer rows, which are summed faster.
void lengthen_rows(ConstView& a, ConstView& b) {
  constexpr std::int64_t kLongEnough = 8192;
  Shape shape = {a.shape.row_samples(), a.shape.height * a.shape.batch};
  for (; shape.width < kLongEnough && shape.height % 2 == 0; shape.height /= 2) shape.width *= 2;
  if (!is_packed(a) || !is_packed(b) || std::max(shape.width, shape.height) > kMaxImageSide) return;
  a = {a.data, a.type, shape, a.device};
  b = {b.data, b.type, shape, b.device};
}

Errors errors_between(ConstView a, ConstView b, const Stream& stream) {
  lengthen_rows(a, b);
  constexpr std::int64_t kImagesAtOnce = 1 << 16;
  const Backend& backend = backend_for(a.device);
  const std::int64_t batch = a.shape.batch;
  const auto lane =
      backend.borrow_lane(std::min(batch, kImagesAtOnce) * std::int64_t{sizeof(Errors)});
  auto* each = static_cast<Errors*>(lane->staging.get());
  Errors total;
  for (std::int64_t first = 0; first < batch; first += kImagesAtOnce) {
    const std::int64_t count = std::min(kImagesAtOnce, batch - first);
    backend.compare({a.images(first, count), b.images(first, count)}, each, stream);
    backend.synchronize(stream);
    for (const Errors& errors : std::span(each, count)) total.add(errors);
  }
  return total;
}

Difference difference(std::string_view operation, const ConstView& a, const ConstView& b,
                      const CompareOptions& options) {
  check_pair(operation, a, b);
  check_travel(operation, a.device, options.device);
  const double peak = options.peak.value_or(a.type == PixelType::float32 ? 1 : highest_of(a.type));
  if (!std::isfinite(peak) || peak <= 0)
    fail("{}: the peak is {}; use a finite number above 0", operation, peak);
  const Device device = options.device.value_or(a.device);
  const Errors errors = device == a.device ? errors_between(a, b, options.stream)
                                           : errors_between(send(a, device), send(b, device), {});
  const double mean = errors.squares / static_cast<double>(a.shape.samples());
  return {20 * std::log10(peak) - 10 * std::log10(mean), mean,
          std::isnan(mean) ? mean : errors.largest, errors.differing};
}

}  // namespace

Difference compare(ConstView a, ConstView b, const CompareOptions& options) {
  return difference("compare", a, b, options);
}

double psnr(ConstView a, ConstView b, const CompareOptions& options) {
  return difference("psnr", a, b, options).psnr;
}

}  // namespace pixkern
