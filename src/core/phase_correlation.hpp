// Phase correlation for every back end: the order of its stages.
//
// A window that stays put while the scene moves pulls the peak towards zero. So a first round finds
// only the whole shift, and a second windows what the pictures share after it. That part is padded
// to the first round's size, so all pairs share one transform and the host need not see the shifts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/backend.hpp"
#include "core/phase_peak.hpp"
#include "core/phase_window.hpp"

namespace pixkern::phase {

/// The least even length from `length` up whose transform is fast.
inline int padded(std::int64_t length) {
  if (length == 1) return 1;
  for (auto candidate = static_cast<int>(round_up<std::int64_t>(length, 2));; candidate += 2) {
    int rest = candidate;
    for (const int factor : {2, 3, 5}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return candidate;
  }
}

template <class Value>
Planes<Value> planes_of(const View& view) {
  return {view.row<Value>(0), static_cast<int>(view.shape.width),
          static_cast<int>(view.shape.height)};
}

/// Queues all the work for `pairs` pairs. `runner.for_each(shape, stage)` runs a stage, and
/// `runner.total(shape, stage)` one that has a Total.
template <class Runner>
void estimate(const Runner& runner, const Overlaps& overlaps, int pairs, Device device,
              const Stream& stream) {
  constexpr int kNewtonSteps = 4;
  const Backend& backend = backend_for(device);
  const int width = padded(overlaps.width);
  const Shape both = {width, padded(overlaps.height), 1, std::int64_t{2} * pairs};
  Image windowed(PixelType::float32, both, device, stream);
  Image bins(PixelType::complex64, {half_columns(width), both.height, 1, both.batch}, device,
             stream);
  const View surface = windowed.view().images(0, pairs);
  const View sharp = bins.view().images(0, pairs);
  const Spectra spectra = {planes_of<Bin>(sharp), planes_of<Bin>(bins.view().images(pairs, pairs)),
                           width};
  const auto cross_overlaps = [&] {
    runner.total(both, Measure{overlaps});
    runner.for_each(both, Window{overlaps, planes_of<float>(windowed), pairs});
    backend.transform({Transform::Kind::rfft2, windowed, bins}, stream);
    runner.for_each(sharp.shape, Cross{spectra});
  };

  cross_overlaps();
  backend.transform({Transform::Kind::irfft2, sharp, surface}, stream);
  runner.total(surface.shape, FindPeak{planes_of<float>(surface), overlaps.estimates});

  cross_overlaps();
  for (int step = 0; step < kNewtonSteps; ++step)
    runner.total(sharp.shape, Climb{spectra, overlaps.estimates});
  runner.total(sharp.shape, Respond{spectra, overlaps.estimates});
}

/// Takes pairs of up to Runner::kPixelsAtOnce together, which bounds the scratch memory.
template <class Runner>
std::vector<Shift> correlate(const Runner& runner, const PhaseCorrelation& job,
                             const Stream& stream) {
  const Shape& shape = job.moved.shape;
  const Device device = job.moved.device;
  const int pairs = static_cast<int>(shape.batch / job.planes);
  std::vector<Estimate> estimates(pairs);
  const View on_host(estimates.data(), PixelType::uint8, {sizeof(Estimate), pairs});
  Image on_device(on_host, device, stream);

  const auto at_once = static_cast<int>(
      std::max<std::int64_t>(Runner::kPixelsAtOnce / (shape.width * shape.height), 1));
  for (int first = 0; first < pairs; first += at_once) {
    const auto from_first = [&](const ConstView& view) {
      InputRaster raster = InputRaster::of(view, view.shape.batch / job.planes);
      if (view.shape.batch == job.planes) raster.picture_stride = 0;
      raster.data += first * raster.picture_stride;
      return raster;
    };
    const Overlaps overlaps = {from_first(job.reference), from_first(job.moved),
                               static_cast<int>(shape.width), static_cast<int>(shape.height),
                               on_device.view().row<Estimate>(first)};
    estimate(runner, overlaps, std::min(at_once, pairs - first), device, stream);
  }

  copy(on_device, on_host, stream);
  std::vector<Shift> shifts;
  shifts.reserve(pairs);
  for (const Estimate& found : estimates) {
    const auto [dx, dy, response] = found.rest;
    shifts.push_back({found.whole_x + dx, found.whole_y + dy, response});
  }
  return shifts;
}

}  // namespace pixkern::phase
