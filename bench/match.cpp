#include "match.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <pixkern/names.hpp>

#include "core/backend.hpp"
#include "cufft_pipeline.hpp"
#include "npp_match.hpp"
#include "ops/match.hpp"
#include "ring.hpp"

namespace pixkern::bench {
namespace {

Image ellipse(int width, int height) {
  Image mask(PixelType::uint8, {width, height});
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double radius = std::hypot((x + 0.5) / width - 0.5, (y + 0.5) / height - 0.5);
      mask.view().row(y)[x] = radius < 0.5 ? 1 : 0;
    }
  }
  return mask;
}

Format scores_of(const MatchCase& test) {
  const Shape& shape = test.shape;
  return {PixelType::float32,
          {shape.width - test.width + 1, shape.height - test.height + 1, 1, shape.batch}};
}

/// A case's buffers. The templates are cut from along the image's diagonal, evenly.
struct Bench {
  Bench(const MatchCase& test, const ConstView& photo, Device device)
      : ring(photo, {1, 1, TapKind::real, test.type, test.shape, test.offset}, device,
             scores_of(test)),
        mask(ellipse(test.width, test.height).to(device)),
        options{.score = test.score,
                .mask = test.is_masked ? std::optional<ConstView>(mask) : std::nullopt} {
    ring.run([&](const ConstView& input, const View& output) {
      for (int i = 1; i <= test.templates; ++i) {
        const auto along = [&](std::int64_t side) { return side * i / (test.templates + 1); };
        patterns.emplace_back(
            input.images(0, 1).crop(along(output.shape.width), along(output.shape.height),
                                    test.width, test.height),
            device);
      }
    });
  }

  Call maps() const {
    return [this](const ConstView& input, const View& output) {
      for (const Image& pattern : patterns) match_template(input, output, pattern, options);
    };
  }

  Ring ring;
  Image mask;
  MatchOptions options;
  std::vector<Image> patterns;
};

/// A call that takes long is its own batch, and is not worth repeating.
double seconds_for(Ring& ring, const Call& call) {
  ring.time(call, 1);
  const double once = ring.time(call, 1);
  return once > 5e-3 ? once : median_times({{ring, call}}).front();
}

#ifdef PIXKERN_HAS_NPP
/// On some rows, and only where NPP's sums in floats are enough: in windows with some contrast.
bool agrees(Bench& bench, const Call& peer) {
  const ConstView pattern = bench.patterns.front();
  const auto rows_from = [&](const Call& call) {
    const View map = bench.ring.run(call).images(0, 1);
    const std::int64_t rows = std::min<std::int64_t>(map.shape.height, 64);
    return Image(map.crop(0, (map.shape.height - rows) / 2, map.shape.width, rows), Device::cpu());
  };
  const auto rows_of = [&](Score score) {
    return rows_from([&](const ConstView& input, const View& output) {
      match_template(input, output, pattern, {score});
    });
  };
  const Image theirs = rows_from(peer);
  const Image ours = rows_of(bench.options.score);
  const Image products = rows_of(Score::zcc);
  const Image correlations = rows_of(Score::zncc);
  const Image spread = match_template(pattern, pattern, {Score::zcc}).to(Device::cpu());
  const auto at = [](const Image& map, std::int64_t i) { return map.view().row<float>(0)[i]; };
  constexpr double kLeastVariance = 100;
  const double least_spread = kLeastVariance * static_cast<double>(pattern.shape.samples());
  for (std::int64_t i = 0; i < ours.shape().samples(); ++i) {
    const double window_spread = std::pow(at(products, i) / at(correlations, i), 2) / at(spread, 0);
    const double gap = std::abs(at(ours, i) - at(theirs, i)) / std::max(at(ours, i), 1.0F);
    if (window_spread > least_spread && (std::isnan(gap) || gap > 0.01)) return false;
  }
  return true;
}
#endif

void measure_peers([[maybe_unused]] benchmark::State& state, [[maybe_unused]] const MatchCase& test,
                   [[maybe_unused]] Bench& bench, [[maybe_unused]] double seconds) {
#ifdef PIXKERN_HAS_CUFFT
  if (test.shape == Shape{3840, 2160}) {
    // It is the same for every template. A valid map needs no padding, but may gain from some.
    static const double pipeline = std::ranges::min(median_times(
        {{bench.ring, cufft_pipeline(3840, 2160)}, {bench.ring, cufft_pipeline(4096, 2304)}}));
    state.counters["cufft_us"] = 1e6 * pipeline;
  }
#endif
#ifdef PIXKERN_HAS_NPP
  // NPP has no masks, and beyond this each call takes it a good part of a second.
  constexpr int kMostPixels = 128 * 128;
  if (test.is_masked || test.width * test.height > kMostPixels) return;
  const std::vector<Call> peers =
      npp_matches({test.type, test.shape}, bench.patterns.front(), test.score);
  if (peers.empty()) return;
  std::vector<double> times;
  times.reserve(peers.size());
  for (const Call& peer : peers) times.push_back(seconds_for(bench.ring, peer));
  const auto fastest = std::ranges::min_element(times);
  state.counters["npp_us"] = 1e6 * *fastest;
  state.counters["ratio"] = *fastest / seconds;
  if (test.shape.channels > 1) {
    state.SetLabel("NPP scores each channel alone");
  } else if (!agrees(bench, peers[fastest - times.begin()])) {
    state.SetLabel("NPP's scores differ");
  }
#endif
}

void measure_map(benchmark::State& state, const MatchCase& test, const ConstView& photo,
                 Device device) {
  Bench bench(test, photo, device);
  // Between the halves of one output, and then scaled to the bytes that the call moves.
  const std::int64_t half = scores_of(test).bytes() / 128 * 64;
  const Call copy_half = [&](const ConstView&, const View& output) {
    copy({output.data, PixelType::uint8, {half, 1}, device},
         {output.row(0) + half, PixelType::uint8, {half, 1}, device});
  };
  const std::int64_t moved = Format{test.type, test.shape}.bytes() + scores_of(test).bytes();
  const std::vector<double> times =
      median_times({{bench.ring, bench.maps()}, {bench.ring, copy_half}});
  while (state.KeepRunning()) state.SetIterationTime(times[0]);
  state.counters["copy_us"] =
      1e6 * times[1] * static_cast<double>(moved) / static_cast<double>(2 * half);
  if (device == Device::cpu()) return;
  state.counters["alone_us"] = 1e6 * median_times({{bench.ring, bench.maps()}}, 1).front();
  try {
    measure_peers(state, test, bench, times[0]);
  } catch (const std::runtime_error& refusal) {
    state.SetLabel(refusal.what());
  }
}

void measure_search(benchmark::State& state, const MatchCase& test, const ConstView& photo,
                    Device device) {
  Bench bench(test, photo, device);
  const std::vector<ConstView> patterns(bench.patterns.begin(), bench.patterns.end());
  std::size_t found = 0;
  const Call search = [&](const ConstView& input, const View&) {
    found = find_template(input, patterns, {test.count, test.threshold}).size();
  };
  const Call maps_and_wait = [&, maps = bench.maps()](const ConstView& input, const View& output) {
    maps(input, output);
    synchronize(device);
  };
  const std::vector<double> times =
      median_times({{bench.ring, search}, {bench.ring, maps_and_wait}});
  while (state.KeepRunning()) state.SetIterationTime(times[0]);
  state.counters["map_us"] = 1e6 * times[1];
  state.SetLabel(fmt::format("find/map {:.2f}  found {}", times[0] / times[1], found));
}

void measure_each_algorithm(benchmark::State& state, const MatchCase& test, const ConstView& photo,
                            Device device) {
  constexpr Named<MatchAlgorithm> kAlgorithms[] = {{"packed", MatchAlgorithm::packed},
                                                   {"fft", MatchAlgorithm::fft},
                                                   {"direct", MatchAlgorithm::direct}};
  const double most_products = device == Device::cpu() ? 3e9 : 1e11;
  const double products = static_cast<double>(scores_of(test).shape.samples()) * test.width *
                          test.height * test.shape.channels;
  Bench bench(test, photo, device);
  const double seconds = median_times({{bench.ring, bench.maps()}}).front();
  while (state.KeepRunning()) state.SetIterationTime(seconds);
  std::string label;
  for (const auto& [name, algorithm] : kAlgorithms) {
    if (algorithm == MatchAlgorithm::direct && products > most_products) continue;
    bool took = false;
    const Call forced = [&](const ConstView& input, const View& output) {
      Matching job = plan_matching("bench", "template", input, bench.patterns[0], bench.options);
      job.output = output;
      took = backend_for(device).try_match(job, algorithm, {});
    };
    const double time = seconds_for(bench.ring, forced);
    if (took) label += fmt::format("{} {:.1f}  ", name, 1e6 * time);
  }
  state.SetLabel(label);
}

}  // namespace

void register_matching(const std::vector<MatchCase>& cases, const ConstView& photo, Device device,
                       bool times_algorithms) {
  for (const MatchCase& test : cases) {
    if (times_algorithms && test.count > 0) continue;
    const auto function = times_algorithms ? measure_each_algorithm
                          : test.count > 0 ? measure_search
                                           : measure_map;
    const std::string name = device.name() + "/" + test.name();
    benchmark::RegisterBenchmark(name.c_str(), function, test, photo, device)
        ->Iterations(1)
        ->UseManualTime()
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace pixkern::bench
