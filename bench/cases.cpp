#include "cases.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <random>

namespace pixkern::bench {

std::string Case::name() const {
  constexpr std::array kKinds = {"byte", "wide", "separable"};
  return fmt::format("{}x{}:{}/{}x{}x{}{}{}", kernel_width, kernel_height,
                     kKinds.at(static_cast<int>(kind)), shape.width, shape.height, shape.channels,
                     shape.batch > 1 ? fmt::format(":batch{}", shape.batch) : "",
                     offset > 0 ? fmt::format(":offset{}", offset) : "");
}

std::vector<std::vector<double>> Case::taps() const {
  std::mt19937 random(kernel_width);
  const auto draw = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  std::vector<double> factor(kernel_width);
  for (double& tap : factor) tap = draw(1, 40);
  std::vector<std::vector<double>> rows(kernel_height, factor);
  for (auto& row : rows) {
    const int multiple = draw(1, 40);
    for (double& tap : row) {
      tap = kind == TapKind::separable ? tap * multiple
            : kind == TapKind::wide    ? draw(-2000, 20000)
                                       : draw(-10, 109);
    }
  }
  return rows;
}

std::vector<Case> fixed_cases() {
  const Shape frame = {3840, 2160};
  return {{3, 3},
          {5, 5},
          {9, 9},
          {9, 9, {8192, 8192}},
          {9, 9, {3840, 2160, 3}},
          {9, 9, {3840, 2160, 4}},
          {9, 9, frame, TapKind::wide},
          {9, 9, frame, TapKind::separable},
          {15, 15},
          {31, 31},
          {31, 31, frame, TapKind::separable},
          {4, 6},
          {101, 1},
          {1, 101},
          {3, 3, {3841, 2160}},
          {9, 9, {3841, 2160}},
          {9, 9, frame, TapKind::byte, 13},
          {9, 9, {1920, 1080}},
          {9, 9, {640, 480, 3}},
          {9, 9, {224, 224, 3, 64}},
          {3, 3, {64, 64}},
          {9, 9, {64, 64}}};
}

std::vector<Case> drawn_cases(std::uint32_t seed) {
  constexpr int kCount = 24;
  std::mt19937 random(seed);
  const auto spread = [&](double low, double high) {
    return static_cast<int>(low * std::pow(high / low, std::uniform_real_distribution()(random)));
  };
  std::vector<Case> cases;
  cases.reserve(kCount);
  for (int i = 0; i < kCount; ++i) {
    const int channels = std::array{1, 1, 3, 4}.at(i % 4);
    cases.push_back({spread(2, 20),
                     spread(2, 20),
                     {spread(64, 8192), spread(64, 8192), channels},
                     static_cast<TapKind>(i % 3),
                     spread(1, 20) - 1});
  }
  return cases;
}

}  // namespace pixkern::bench
