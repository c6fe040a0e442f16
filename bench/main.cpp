// Times the public call beside NPP, and beside a copy of the same bytes.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <set>

#include "cases.hpp"
#ifdef PIXKERN_HAS_NPP
#include "npp_filter.hpp"
#endif

namespace pixkern::bench {
namespace {

namespace fs = std::filesystem;

using Call = std::function<void(const ConstView&, const View&)>;

/// An RGB photograph repeated over `shape`; one channel is its green.
Image tiled(const ConstView& photo, const Shape& shape) {
  Image image(PixelType::uint8, shape);
  std::uint8_t* to = image.view().row(0);
  for (std::int64_t y = 0; y < shape.height * shape.batch; ++y) {
    const std::uint8_t* row = photo.row(y % photo.shape.height);
    for (std::int64_t x = 0; x < shape.width; ++x) {
      for (int channel = 1; channel <= shape.channels; ++channel) {
        *to++ = row[x % photo.shape.width * photo.shape.channels + channel % photo.shape.channels];
      }
    }
  }
  return image;
}

/// Inputs and outputs that together exceed the caches, for calls to take in turn.
class Ring {
 public:
  Ring(const ConstView& photo, const Shape& shape, int offset, Device device)
      : shape_(shape), offset_(offset) {
    constexpr std::int64_t kInputBytes = 160 << 20;
    Shape padded = shape;
    if (offset > 0) padded.width = (shape.width + offset + 63) / 64 * 64;
    const Image input = tiled(photo, padded);
    for (auto count = std::clamp<std::int64_t>(kInputBytes / padded.samples() + 1, 2, 256);
         count > 0; --count) {
      inputs_.push_back(input.to(device));
      outputs_.push_back(input.to(device));
    }
  }

  /// Returns the output.
  View run(const Call& call) {
    turn_ = (turn_ + 1) % inputs_.size();
    const View output = crop(outputs_[turn_]);
    call(crop(inputs_[turn_]), output);
    return output;
  }

  /// Seconds a call, from the first being queued to the last being done.
  double time(const Call& call, int calls) {
    const Device device = inputs_.front().device();
    synchronize(device);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls; ++i) run(call);
    synchronize(device);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
  }

  double median_time(const Call& call, int most_calls = 400) {
    constexpr double kBatchSeconds = 5e-3;
    time(call, 1);
    const int calls = std::clamp(static_cast<int>(kBatchSeconds / time(call, 2)), 1, most_calls);
    std::vector<double> times(11);
    for (double& seconds : times) seconds = time(call, calls);
    std::ranges::sort(times);
    return times[times.size() / 2];
  }

 private:
  View crop(const View& view) const { return view.crop(offset_, 0, shape_.width, shape_.height); }

  Shape shape_;
  int offset_;
  std::size_t turn_ = 0;
  std::vector<Image> inputs_;
  std::vector<Image> outputs_;
};

Call peer_for([[maybe_unused]] const Case& test, [[maybe_unused]] const Kernel& kernel,
              [[maybe_unused]] Device device) {
#ifdef PIXKERN_HAS_NPP
  if (device != Device::cpu()) {
    const auto filter = std::make_shared<NppFilter>(test.taps(), kernel.anchor(), kernel.scale());
    return [filter](const ConstView& input, const View& output) { (*filter)(input, output); };
  }
#endif
  return nullptr;
}

bool agree_within_one(const Image& a, const Image& b) {
  const std::uint8_t* first = a.view().row(0);
  return std::equal(first, first + a.shape().samples(), b.view().row(0),
                    [](int x, int y) { return std::abs(x - y) <= 1; });
}

void measure(benchmark::State& state, const Case& test, const ConstView& photo, Device device) {
  const Kernel kernel(test.taps(), {.scale = Scale::sum()});
  const FilterOptions as_npp = {.border = Border::replicate, .rounding = Rounding::toward_zero};
  const Call ours = [&](const ConstView& input, const View& output) {
    convolve(input, output, kernel, as_npp);
  };
  const Call plain_copy = [](const ConstView& input, const View& output) { copy(input, output); };
  const double floor = Ring(photo, test.shape, 0, device).median_time(plain_copy);
  Ring ring(photo, test.shape, test.offset, device);
  const double seconds = ring.median_time(ours);
  while (state.KeepRunning()) state.SetIterationTime(seconds);
  state.counters["copy_us"] = 1e6 * floor;
  state.counters["floor_%"] = 100 * floor / seconds;
  if (device != Device::cpu()) state.counters["alone_us"] = 1e6 * ring.median_time(ours, 1);

  const Call peer = peer_for(test, kernel, device);
  if (!peer) return;
  if (!agree_within_one({ring.run(ours), Device::cpu()}, {ring.run(peer), Device::cpu()})) {
    state.SetLabel("NPP's pixels differ");
  }
  const double peer_seconds = ring.median_time(peer);
  state.counters["npp_us"] = 1e6 * peer_seconds;
  state.counters["npp_alone_us"] = 1e6 * ring.median_time(peer, 1);
  state.counters["ratio"] = peer_seconds / seconds;
}

/// One line a case, without the columns that a manual time makes meaningless.
class Table : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override {
    for (const auto& [device, description, memory] : devices())
      fmt::print("{}: {}\n", device.name(), description);
    fmt::print("{:44}{:>11}", "case", "time_us");
    for (const char* column : kColumns) fmt::print("{:>13}", column);
    fmt::print("\n");
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      fmt::print("{:44}{:11.2f}", run.run_name.function_name, run.GetAdjustedRealTime());
      for (const char* column : kColumns) {
        const auto counter = run.counters.find(column);
        fmt::print("{:>13}", counter == run.counters.end()
                                 ? "-"
                                 : fmt::format("{:.2f}", counter->second.value));
      }
      fmt::print(" {}\n", run.report_label);
      std::fflush(stdout);
    }
  }

 private:
  static constexpr std::array kColumns = {"npp_us",  "ratio",    "copy_us",
                                          "floor_%", "alone_us", "npp_alone_us"};
};

/// PIXKERN_TEST_DATA's first large photograph.
fs::path default_photo() {
  const char* root = std::getenv("PIXKERN_TEST_DATA");
  if (root == nullptr) return {};
  std::set<fs::path> photos;
  for (const auto& entry : fs::directory_iterator(fs::path(root) / "photos-large")) {
    if (entry.path().extension() == ".jpg") photos.insert(entry.path());
  }
  return photos.empty() ? fs::path() : *photos.begin();
}

int run(const std::vector<std::string>& arguments) {
  fs::path photo_path = default_photo();
  std::vector<Case> cases = fixed_cases();
  for (const std::string& argument : arguments) {
    const std::string value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--photo=")) {
      photo_path = value;
    } else if (argument.starts_with("--seed=")) {
      cases = drawn_cases(std::stoul(value));
    } else if (argument.starts_with("--threads=")) {
      set_thread_limit(std::stoi(value));
    } else {
      std::cerr
          << "usage: pixkern_bench [--photo=FILE] [--seed=N] [--threads=N] [--benchmark_...]\n";
      return 2;
    }
  }
  if (photo_path.empty()) {
    std::cerr << "skipped: give --photo=FILE, or set PIXKERN_TEST_DATA\n";
    return 0;
  }
  const Image photo = read(photo_path);
  for (const auto& [device, description, memory] : devices()) {
    if (device.index() > 0) continue;
    benchmark::AddCustomContext(device.name(), description);
    for (const Case& test : cases) {
      const std::string name = device.name() + "/" + test.name();
      benchmark::RegisterBenchmark(name.c_str(), measure, test, photo.view(), device)
          ->Iterations(1)
          ->UseManualTime()
          ->Unit(benchmark::kMicrosecond);
    }
  }
  Table table;
  benchmark::RunSpecifiedBenchmarks(&table);
  return 0;
}

}  // namespace
}  // namespace pixkern::bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  return pixkern::bench::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
