#include "jpeg.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "nvjpeg_encoder.hpp"
#include "ring.hpp"

namespace pixkern::bench {
namespace {

using enum jpeg::Subsampling;

Ring ring_for(const JpegCase& test, const ConstView& photo, Device device,
              std::optional<Format> result = {}) {
  return {photo, {1, 1, TapKind::byte, PixelType::uint8, test.shape, test.offset}, device, result};
}

/// Seconds for a copy that reads and writes `bytes` in all.
double time_copy(std::int64_t bytes, const ConstView& photo, Device device) {
  // Whole pages, or CUDA takes some microseconds longer.
  constexpr std::int64_t kRowBytes = 4096;
  Ring ring =
      ring_for({"", {kRowBytes, std::max<std::int64_t>(bytes / 2 / kRowBytes, 1)}}, photo, device);
  return median_times({{ring, [](ConstView from, View to) { copy(from, to); }}}).front();
}

double time_blocks(const JpegCase& test, const ConstView& photo, Device device) {
  const jpeg::QuantTable table = jpeg::quant_table(test.options.quality.levels.front());
  const Plan forward = jpeg::plan_dct_quantize({PixelType::uint8, test.shape}, table);
  Ring ring = ring_for(test, photo, device, forward.result);
  if (test.operation == "dct") return median_times({{ring, forward.run}}).front();
  // The ring's outputs become the inputs.
  ring.time(forward.run, ring.slots());
  const Call inverse = [&](const ConstView& pixels, const View& coefficients) {
    jpeg::dequantize_idct(coefficients,
                          {const_cast<void*>(pixels.data), pixels.type, pixels.shape, device,
                           pixels.row_stride, pixels.image_stride},
                          table);
  };
  return median_times({{ring, inverse}}).front();
}

double time_pixels(const JpegCase& test, const ConstView& photo, Device device) {
  Ring ring = ring_for(test, photo, device);
  const Call call = [&](const ConstView& input, const View& output) {
    if (test.operation == "psnr") {
      benchmark::DoNotOptimize(psnr(input, output));
    } else {
      jpeg::roundtrip(input, output, test.options.quality,
                      {test.options.subsampling, test.options.planes});
    }
  };
  return median_times({{ring, call}}).front();
}

double time_encoder(benchmark::State& state, const JpegCase& test, const ConstView& photo,
                    Device device) {
  const std::size_t capacity = 2 * test.shape.samples() + 2048 * test.shape.batch;
  std::vector<std::uint8_t> ordinary(capacity);
  jpeg::Buffer buffer = {ordinary.data(), capacity};
  std::vector<std::size_t> sizes;
  Ring ring = ring_for(test, photo, device);
  const Call into_buffer = [&](const ConstView& input, const View& /*output*/) {
    sizes = jpeg::encode_into(input, buffer, test.options);
  };
  const Call to_vectors = [&](const ConstView& input, const View& /*output*/) {
    benchmark::DoNotOptimize(jpeg::encode_batch(input, test.options));
  };
  std::vector<Timed> all = {{ring, test.operation == "encode" ? into_buffer : to_vectors}};
#ifdef PIXKERN_HAS_NVJPEG
  std::shared_ptr<void> pinned;
  if (device != Device::cpu()) {
    pinned = pinned_memory(capacity);
    buffer.data = pinned.get();
    all.push_back({ring, nvjpeg_encoder(test.shape, test.options, buffer)});
  }
#endif
  const std::vector<double> times = median_times(all);
  if (times.size() > 1) {
    state.counters["nvjpeg_us"] = 1e6 * times[1];
    state.counters["ratio"] = times[1] / times[0];
  }
  ring.run(into_buffer);
  state.SetLabel(fmt::format("{} bytes", std::reduce(sizes.begin(), sizes.end())));
  return times[0];
}

void measure(benchmark::State& state, const JpegCase& test, const ConstView& photo, Device device) {
  const bool encodes = test.operation == "encode" || test.operation == "vector";
  const bool has_coefficients = test.operation.ends_with("dct");
  const double seconds = encodes            ? time_encoder(state, test, photo, device)
                         : has_coefficients ? time_blocks(test, photo, device)
                                            : time_pixels(test, photo, device);
  while (state.KeepRunning()) state.SetIterationTime(seconds);
  if (encodes) return;
  state.counters["copy_us"] =
      1e6 * time_copy(test.shape.samples() * (has_coefficients ? 3 : 2), photo, device);
}

}  // namespace

std::string JpegCase::name() const {
  std::string text = "jpeg:" + operation;
  if (operation != "psnr") text += fmt::format(":q{}", options.quality.levels.front());
  if (operation != "psnr" && shape.channels * options.planes > 1)
    text += fmt::format(":{}", kSubsamplingNames[static_cast<int>(options.subsampling)].name);
  if (options.optimize) text += ":optimize";
  if (options.restart_interval > 0) text += fmt::format(":restart{}", options.restart_interval);
  text += fmt::format("/{}x{}x{}", shape.width, shape.height, shape.channels * options.planes);
  if (options.planes > 1) text += ":planar";
  if (shape.batch > options.planes) text += fmt::format(":batch{}", shape.batch / options.planes);
  return offset > 0 ? text + fmt::format("+{}", offset) : text;
}

std::vector<JpegCase> fixed_jpeg_cases() {
  constexpr Shape kGrey = {3840, 2160};
  constexpr Shape kColour = {3840, 2160, 3};
  constexpr Shape kOdd = {3841, 2161, 3};
  constexpr Shape kSmall = {500, 375, 3};
  std::vector<JpegCase> all;
  for (const char* operation : {"dct", "idct"}) {
    for (const Shape& shape : {kGrey, {3841, 2161}, {8192, 8192}, {500, 375}, {64, 64, 1, 2048}})
      all.push_back({operation, shape});
  }
  for (const char* operation : {"roundtrip", "encode"}) {
    for (const Shape& shape :
         {kColour, kOdd, kGrey, {1920, 1080, 3}, kSmall, {224, 224, 3, 256}, {32, 32, 3, 1024}})
      all.push_back({operation, shape});
    all.push_back({operation, kColour, {.subsampling = yuv444}});
    all.push_back({operation, kColour, {.subsampling = yuv422}});
    all.push_back({operation, {3840, 2160, 1, 3}, {.planes = 3}});
  }
  for (const Shape& shape : {kColour, kSmall}) {
    all.push_back({"encode", shape, {.optimize = true}});
    all.push_back({"vector", shape});
    all.push_back({"psnr", shape});
  }
  all.push_back({"encode", kColour, {.quality = 50}});
  all.push_back({"encode", kColour, {.quality = 100}});
  all.push_back({"encode", kColour, {.restart_interval = 4}});
  all.push_back({"encode", {8192, 8192, 3}});
  return all;
}

std::vector<JpegCase> drawn_jpeg_cases(std::uint32_t seed) {
  Draw draw(seed);
  std::vector<JpegCase> all;
  for (int i = 0; i < 24; ++i) {
    JpegCase test = {draw.one_of({"dct", "idct", "roundtrip", "encode", "encode", "vector"}),
                     {draw.spread(64, 8192), draw.spread(64, 8192)}};
    if (!test.operation.ends_with("dct")) test.shape.channels = draw.one_of({1, 3, 3, 3});
    if (test.shape.samples() < 1 << 20) test.shape.batch = draw.one_of({1, 1, 7, 32});
    test.options = {draw.spread(30, 99), draw.one_of({yuv444, yuv422, yuv420})};
    if (test.operation == "encode") test.options.optimize = draw.one_of({false, false, true});
    test.offset = draw.one_of({0, 0, 3});
    all.push_back(test);
  }
  return all;
}

void register_jpeg(const std::vector<JpegCase>& cases, const ConstView& photo, Device device) {
  for (const JpegCase& test : cases) {
    const std::string name = device.name() + "/" + test.name();
    benchmark::RegisterBenchmark(name.c_str(), measure, test, photo, device)
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace pixkern::bench
