#include "ring.hpp"

#include <algorithm>
#include <array>
#include <chrono>

namespace pixkern::bench {
namespace {

Image tiled(const ConstView& photo, const Shape& shape) {
  Image image(PixelType::uint8, shape);
  std::vector<std::int64_t> sources;
  for (std::int64_t x = 0; x < shape.width; ++x) {
    for (int channel = 1; channel <= shape.channels; ++channel) {
      sources.push_back(x % photo.shape.width * photo.shape.channels +
                        channel % photo.shape.channels);
    }
  }
  for (std::int64_t y = 0; y < shape.height * shape.batch; ++y) {
    const std::uint8_t* row = photo.row(y % photo.shape.height);
    std::ranges::transform(sources, image.view().row(y), [row](std::int64_t x) { return row[x]; });
  }
  return image;
}

}  // namespace

Ring::Ring(const ConstView& photo, const Case& test, Device device, std::optional<Format> result)
    : test_(test), crops_outputs_(!result) {
  constexpr std::int64_t kBytes = 320 << 20;
  Shape padded = test.shape;
  if (test.offset > 0) padded.width = (padded.width + test.offset + 63) / 64 * 64;
  const Image input = correlate(tiled(photo, padded).to(device), {{1}}, {.dtype = test.type});
  const Image output =
      result ? correlate(tiled(photo, result->shape).to(device), {{1}}, {.dtype = result->type})
             : input.to(device);
  const std::int64_t bytes = input.format().bytes() + output.format().bytes();
  for (auto count = std::clamp<std::int64_t>(kBytes / bytes + 1, 2, 256); count > 0; --count) {
    inputs_.push_back(input.to(device));
    outputs_.push_back(output.to(device));
  }
}

View Ring::run(const Call& call) {
  const auto crop = [&](const View& view) {
    return view.crop(test_.offset, 0, test_.shape.width, test_.shape.height);
  };
  turn_ = (turn_ + 1) % inputs_.size();
  const View output = crops_outputs_ ? crop(outputs_[turn_]) : outputs_[turn_].view();
  call(crop(inputs_[turn_]), output);
  return output;
}

double Ring::time(const Call& call, int calls) {
  const Device device = inputs_.front().device();
  synchronize(device);
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) run(call);
  synchronize(device);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

std::vector<double> median_times(const std::vector<Timed>& all, int most_calls) {
  constexpr double kBatchSeconds = 5e-3;
  constexpr int kBatches = 11;
  std::vector<int> calls;
  calls.reserve(all.size());
  for (const auto& [ring, call] : all) {
    ring.time(call, 1);
    calls.push_back(
        std::clamp(static_cast<int>(kBatchSeconds / ring.time(call, 2)), 1, most_calls));
  }
  std::vector<std::array<double, kBatches>> times(all.size());
  for (int batch = 0; batch < kBatches; ++batch) {
    for (std::size_t i = 0; i < all.size(); ++i)
      times[i][batch] = all[i].ring.time(all[i].call, calls[i]);
  }
  std::vector<double> medians;
  medians.reserve(all.size());
  for (auto& batches : times) {
    std::ranges::sort(batches);
    medians.push_back(batches[kBatches / 2]);
  }
  return medians;
}

}  // namespace pixkern::bench
