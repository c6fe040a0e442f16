// The host's microseconds for each filter on 8x8 pixels, as JSON. python_overhead.py subtracts them
// from its own, to find what Python adds.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <exception>
#include <vector>

#include <pixkern/pixkern.hpp>

namespace pk = pixkern;

namespace {

/// A round is short enough for a GPU's queue never to fill.
double median_microseconds(pk::Device device, auto call) {
  constexpr int kCalls = 200;
  std::vector<double> rounds(51);
  for (double& round : rounds) {
    pk::synchronize(device);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kCalls; ++i) call();
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    round = time.count() / kCalls;
  }
  std::ranges::sort(rounds);
  return rounds[rounds.size() / 2];
}

nlohmann::json time_filters(pk::Device device) {
  std::uint8_t squares[64];
  for (int i = 0; i < 64; ++i) squares[i] = static_cast<std::uint8_t>(i * i);
  const pk::Image input({squares, pk::PixelType::uint8, {8, 8}}, device);
  const pk::ConstView pattern = input.view().crop(0, 0, 6, 6);
  pk::Image scores(pk::PixelType::float32, {3, 3}, device);
  pk::Image output(pk::PixelType::uint8, input.shape(), device);
  pk::Image slope(pk::PixelType::int16, input.shape(), device);
  const pk::Kernel kernel({{0, -1, 0}, {-1, 6, -1}, {0, -1, 0}}, {.scale = 2});
  const auto time = [&](auto call) { return median_microseconds(device, call); };
  return {{"correlate", time([&] { pk::correlate(input, output, kernel); })},
          {"convolve", time([&] { pk::convolve(input, output, kernel); })},
          {"gaussian_blur", time([&] { pk::gaussian_blur(input, output, 1.0); })},
          {"box_blur", time([&] { pk::box_blur(input, output, 3); })},
          {"sobel", time([&] { pk::sobel(input, slope, pk::Axis::x); })},
          {"shift", time([&] { pk::shift(input, output, 0.5, 0.5); })},
          {"bilateral", time([&] { pk::bilateral(input, output, 0.5, 30); })},
          {"match_template", time([&] { pk::match_template(input, scores, pattern); })},
          {"find_template", time([&] { pk::find_template(input, pattern); })}};
}

}  // namespace

int main() try {
  nlohmann::json times;
  for (const pk::DeviceInfo& info : pk::devices())
    times[info.device.name()] = time_filters(info.device);
  fmt::print("{}\n", times.dump());
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
