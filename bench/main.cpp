// The benchmark's arguments and its table.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <set>
#include <sstream>

#include "fourier.hpp"
#include "jpeg.hpp"
#include "match.hpp"
#include "measure.hpp"

namespace pixkern::bench {
namespace {

namespace fs = std::filesystem;

/// One line a case, without the columns that a manual time makes meaningless.
class Table : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override {
    for (const auto& [device, description, memory] : devices())
      fmt::print("{}: {}\n", device.name(), description);
    fmt::print("{:62}{:>11}", "case", "time_us");
    for (const char* column : kColumns) fmt::print("{:>10}", column);
    fmt::print("\n");
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      fmt::print("{:62}{:11.2f}", run.run_name.function_name, run.GetAdjustedRealTime());
      for (const char* column : kColumns) {
        const auto counter = run.counters.find(column);
        fmt::print("{:>10}", counter == run.counters.end()
                                 ? "-"
                                 : fmt::format("{:.2f}", counter->second.value));
      }
      fmt::print(" {}\n", run.report_label);
      std::fflush(stdout);
    }
  }

 private:
  static constexpr std::array kColumns = {"npp_us",    "ratio",    "copy_us",
                                          "unaligned", "alone_us", "npp_alone",
                                          "cufft_us",  "map_us",   "nvjpeg_us"};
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

/// From WxH or WxHxC.
Shape shape_of(const std::string& text) {
  Shape shape;
  char times = 0;
  std::istringstream(text + "x1") >> shape.width >> times >> shape.height >> times >>
      shape.channels;
  return shape;
}

int run(const std::vector<std::string>& arguments) {
  fs::path photo_path = default_photo();
  std::vector<Case> cases = fixed_cases();
  std::vector<MatchCase> match_cases = fixed_match_cases();
  std::vector<JpegCase> jpeg_cases = fixed_jpeg_cases();
  auto* function = measure;
  bool is_drawn = false;
  for (const std::string& argument : arguments) {
    const std::string value = argument.substr(argument.find('=') + 1);
    if (argument.starts_with("--photo=")) {
      photo_path = value;
    } else if (argument.starts_with("--seed=")) {
      cases = drawn_cases(std::stoul(value));
      match_cases = drawn_match_cases(std::stoul(value));
      jpeg_cases = drawn_jpeg_cases(std::stoul(value));
      is_drawn = true;
    } else if (argument == "--algorithms") {
      function = measure_algorithms;
    } else if (argument.starts_with("--methods=")) {
      function = measure_methods;
      cases = crossover_cases(shape_of(value));
    } else if (argument.starts_with("--threads=")) {
      set_thread_limit(std::stoi(value));
    } else {
      std::cerr << "usage: pixkern_bench [--photo=FILE] [--seed=N] [--threads=N] [--algorithms] "
                   "[--methods=WxH[xC]] [--benchmark_...]\n";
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
      benchmark::RegisterBenchmark(name.c_str(), function, test, photo.view(), device)
          ->Iterations(1)
          ->UseManualTime()
          ->Unit(benchmark::kMicrosecond);
    }
    if (!is_drawn && function == measure) register_fourier(photo, device);
    if (function == measure) register_jpeg(jpeg_cases, photo, device);
    if (function != measure_methods)
      register_matching(match_cases, photo, device, function == measure_algorithms);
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
