#include "fourier.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "ring.hpp"

#ifdef PIXKERN_HAS_CUFFT
#include <cufft.h>
#endif

namespace pixkern::bench {
namespace {

struct Operation {
  std::string name;
  /// Of the pixels. An inverse reads their spectrum.
  Format format;
  int x = 1;
  int y = 1;

  bool is_transform() const { return name.ends_with("fft2") || name == "log_spectrum"; }

  Format input() const { return name == "irfft2" ? plan_rfft2(format).result : format; }

  Plan plan() const {
    if (name == "fft2") return plan_fft2(format);
    if (name == "ifft2") return plan_ifft2(format);
    if (name == "rfft2") return plan_rfft2(format);
    if (name == "irfft2") return plan_irfft2(input(), format.shape.width);
    if (name == "log_spectrum") return plan_log_spectrum(format);
    if (name == "fftshift") return plan_fftshift(format);
    if (name == "repeat") return plan_repeat(format, x, y);
    return {format, {}, [](ConstView reference, View moved) { phase_correlate(reference, moved); }};
  }

  std::string label() const {
    const auto [width, height, channels, batch] = format.shape;
    return fmt::format("{}{}/{}:{}x{}x{}{}", name,
                       name == "repeat" ? fmt::format(":{}x{}", x, y) : "", name_of(format.type),
                       width, height, channels, batch > 1 ? fmt::format(":batch{}", batch) : "");
  }
};

std::vector<Operation> operations() {
  using enum PixelType;
  constexpr Shape kFrame = {3840, 2160};
  constexpr Shape kColour = {3840, 2160, 3};
  constexpr Shape kOdd = {3841, 2161};
  constexpr Shape kBatch = {64, 64, 1, 2048};
  std::vector<Operation> all = {{"rfft2", {uint8, kFrame}},     {"rfft2", {uint8, kColour}},
                                {"fft2", {float32, kFrame}},    {"fft2", {complex64, kFrame}},
                                {"ifft2", {complex64, kFrame}}, {"log_spectrum", {uint8, kFrame}}};
  for (const char* name : {"rfft2", "irfft2"}) {
    for (const Shape& shape :
         {kFrame, kColour, kOdd, {1001, 1001, 3}, kBatch, {63, 63, 1, 2048}, {256, 256}})
      all.push_back({name, {float32, shape}});
  }
  for (const Shape& shape : {kFrame, {256, 256}, {256, 256, 1, 64}})
    all.push_back({"phase_correlate", {uint8, shape}});
  const Format formats[] = {{uint8, kFrame},     {uint8, kColour},
                            {uint8, kOdd},       {uint8, {3841, 2161, 3}},
                            {uint8, kBatch},     {uint8, {63, 63, 1, 2048}},
                            {uint8, {256, 256}}, {uint8, {255, 255, 1, 128}},
                            {uint16, kFrame},    {float32, kFrame},
                            {float32, kColour},  {float32, kOdd},
                            {complex64, kFrame}, {complex128, kFrame}};
  for (const Format& format : formats) {
    all.push_back({"fftshift", format});
    all.push_back({"repeat", format, 2, 2});
    all.push_back({"repeat", format, 3, 1});
  }
  return all;
}

#ifdef PIXKERN_HAS_CUFFT
Call bare_cufft(const Operation& operation) {
  const auto check = [](cufftResult status) {
    if (status != CUFFT_SUCCESS)
      throw std::runtime_error(fmt::format("cuFFT failed with {}", +status));
  };
  const cufftType type = operation.name == "irfft2"          ? CUFFT_C2R
                         : is_complex(operation.format.type) ? CUFFT_C2C
                                                             : CUFFT_R2C;
  const Shape& shape = operation.format.shape;
  int sides[] = {static_cast<int>(shape.height), static_cast<int>(shape.width)};
  const std::shared_ptr<cufftHandle> plan(new cufftHandle{}, [](const cufftHandle* own) {
    cufftDestroy(*own);
    delete own;
  });
  check(cufftPlanMany(plan.get(), 2, sides, nullptr, 1, 0, nullptr, 1, 0, type,
                      static_cast<int>(shape.batch * shape.channels)));
  return [=](const ConstView& input, const View& output) {
    auto* from = const_cast<cufftComplex*>(input.row<cufftComplex>(0));
    auto* to = output.row<cufftComplex>(0);
    check(type == CUFFT_R2C   ? cufftExecR2C(*plan, &from->x, to)
          : type == CUFFT_C2R ? cufftExecC2R(*plan, from, &to->x)
                              : cufftExecC2C(*plan, from, to, CUFFT_FORWARD));
  };
}
#endif

/// The ring is only memory here, as large as any of the calls needs.
Ring ring_for(const Operation& operation, const Format& result, const ConstView& photo,
              Device device) {
  constexpr std::int64_t kRowBytes = 4096;
  std::int64_t bytes = std::max(operation.input().bytes(), result.bytes());
  if (operation.is_transform())
    bytes =
        std::max(bytes, plan_rfft2({PixelType::float32, operation.format.shape}).result.bytes());
  return {photo,
          {1, 1, TapKind::real, PixelType::float32, {kRowBytes / 4, bytes / kRowBytes + 1}},
          device};
}

void measure(benchmark::State& state, const Operation& operation, const ConstView& photo,
             Device device) {
  const Plan plan = operation.plan();
  const auto between = [device](Format from, Format to, const auto& run) -> Call {
    return [=](const ConstView& input, const View& output) {
      run({input.data, from.type, from.shape, device}, {output.data, to.type, to.shape, device});
    };
  };
  const Format copied = {PixelType::uint16,
                         {(operation.input().bytes() + plan.result.bytes()) / 4, 1}};
  Ring ring = ring_for(operation, plan.result, photo, device);
  std::vector<Timed> all = {
      {ring, between(operation.input(), plan.result, plan.run)},
      {ring, between(copied, copied, [](ConstView from, View to) { copy(from, to); })}};
#ifdef PIXKERN_HAS_CUFFT
  if (device != Device::cpu() && operation.is_transform())
    all.push_back({ring, bare_cufft(operation)});
#endif
  const std::vector<double> times = median_times(all);
  while (state.KeepRunning()) state.SetIterationTime(times[0]);
  state.counters["copy_us"] = 1e6 * times[1];
  if (times.size() > 2) state.counters["cufft_us"] = 1e6 * times[2];
}

}  // namespace

void register_fourier(const ConstView& photo, Device device) {
  for (const Operation& operation : operations()) {
    const std::string name = device.name() + "/" + operation.label();
    benchmark::RegisterBenchmark(name.c_str(), measure, operation, photo, device)
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace pixkern::bench
