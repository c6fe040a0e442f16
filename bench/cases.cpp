#include "cases.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <random>

namespace pixkern::bench {

std::string Case::name() const {
  constexpr std::array kKinds = {"byte",      "wide",        "real", "separable", "gaussian", "box",
                                 "bilateral", "channelwise", "disc", "narrow",    "guided"};
  return fmt::format("{}x{}:{}/{}:{}x{}x{}{}{}", kernel_width, kernel_height,
                     kKinds.at(static_cast<int>(kind)), name_of(type), shape.width, shape.height,
                     shape.channels, shape.batch > 1 ? fmt::format(":batch{}", shape.batch) : "",
                     offset > 0 ? fmt::format(":offset{}", offset) : "");
}

std::vector<double> Case::factor(int length) const {
  std::mt19937 random(length);
  std::vector<double> taps(length, 1);
  for (int i = 0; i < length && kind != TapKind::box; ++i) {
    const double distance = (i - (length - 1) / 2.0) / sigma();
    taps[i] = kind == TapKind::gaussian ? std::exp(-distance * distance / 2)
                                        : std::uniform_int_distribution(1, 40)(random);
  }
  return taps;
}

std::vector<std::vector<double>> Case::taps() const {
  std::mt19937 random(kernel_width);
  std::uniform_int_distribution draw = kind == TapKind::byte
                                           ? std::uniform_int_distribution(-10, 109)
                                           : std::uniform_int_distribution(-2000, 20000);
  const std::vector<double> column = factor(kernel_height);
  std::vector<std::vector<double>> rows(kernel_height, factor(kernel_width));
  for (int y = 0; y < kernel_height; ++y) {
    for (double& tap : rows[y]) {
      tap = is_separable() ? tap * column[y] : draw(random) * (kind == TapKind::real ? 1e-5 : 1);
    }
  }
  return rows;
}

Kernel Case::kernel() const {
  const KernelOptions options = {.scale = Scale::sum()};
  return is_separable() ? Kernel::separable(factor(kernel_width), factor(kernel_height), options)
                        : Kernel(taps(), options);
}

Case Case::aligned_neighbour() const {
  Case neighbour = *this;
  neighbour.offset = 0;
  neighbour.shape.width = (shape.width + 32) / 64 * 64;
  return neighbour;
}

std::vector<Case> fixed_cases() {
  using enum TapKind;
  using enum PixelType;
  const Shape frame = {3840, 2160};
  const Shape rgb = {3840, 2160, 3};
  std::vector<Case> cases = {{3, 3},
                             {5, 5},
                             {9, 9},
                             {9, 9, byte, uint8, {8192, 8192}},
                             {9, 9, byte, uint8, rgb},
                             {9, 9, byte, uint8, {3840, 2160, 4}},
                             {9, 9, wide},
                             {9, 9, real},
                             {15, 15},
                             {31, 31},
                             {31, 31, wide},
                             {4, 6},
                             {101, 1},
                             {1, 101},
                             {9, 9, separable},
                             {31, 31, separable},
                             {9, 9, gaussian},
                             {9, 9, gaussian, uint8, rgb},
                             {31, 31, gaussian},
                             {101, 101, gaussian},
                             {301, 301, gaussian},
                             {15, 15, box},
                             {101, 101, box},
                             {501, 501, box},
                             {2001, 2001, box},
                             {3, 3, real, float32},
                             {5, 5, real, float32},
                             {9, 9, real, float32},
                             {31, 31, real, float32},
                             {63, 63, real, float32},
                             {127, 127, real, float32},
                             {255, 255, real, float32},
                             {511, 511, real, float32},
                             {31, 31, real, float32, rgb},
                             {31, 31, real, float32, {512, 512}},
                             {63, 63, real, float32, {224, 224, 3, 64}},
                             {31, 31, real, float32, {3841, 2160}},
                             {31, 31, real, float32, frame, 13},
                             {127, 127, real, float32, {3841, 2160}},
                             {127, 127, real, float32, frame, 13},
                             {45, 71, real, float32, {2999, 1777, 3}, 5},
                             {127, 127, wide},
                             {31, 31, wide, uint16},
                             {9, 9, gaussian, float32},
                             {31, 31, gaussian, float32},
                             {101, 101, box, float32},
                             {3, 3, byte, uint16},
                             {9, 9, byte, uint16},
                             {9, 9, wide, uint16},
                             {19, 5, wide, uint16, {3840, 2160, 4}},
                             {9, 9, gaussian, uint16},
                             {3, 3, byte, uint8, {3841, 2160}},
                             {9, 9, byte, uint8, {3841, 2160}},
                             {9, 9, byte, uint8, frame, 13},
                             {9, 9, byte, uint8, {1920, 1080}},
                             {9, 9, byte, uint8, {640, 480, 3}},
                             {9, 9, byte, uint8, {224, 224, 3, 64}},
                             {3, 3, byte, uint8, {64, 64}},
                             {9, 9, byte, uint8, {64, 64}},
                             {3, 3, real, float32, {64, 64}},
                             {5, 5, gaussian, uint8, {64, 64}}};
  for (const Shape& shape : {frame, rgb}) {
    for (const int side : {3, 5, 7, 9, 11, 17, 19, 25, 33, 65}) {
      for (const PixelType type : {uint8, uint16, float32})
        cases.push_back({side, side, bilateral, type, shape});
    }
    for (const int side : {5, 9, 17}) {
      for (const PixelType type : {uint8, float32})
        cases.push_back({side, side, disc, type, shape});
    }
    for (const TapKind kind : {narrow, guided}) cases.push_back({9, 9, kind, uint8, shape});
  }
  for (const int side : {3, 9, 25}) cases.push_back({side, side, channelwise, uint8, rgb});
  for (const Shape& shape : {Shape{3840, 2160, 4}, {640, 480, 3}, {224, 224, 3, 64}, {64, 64}})
    cases.push_back({9, 9, bilateral, uint8, shape});
  return cases;
}

std::vector<Case> crossover_cases(const Shape& shape) {
  using enum TapKind;
  using enum PixelType;
  constexpr std::pair<TapKind, PixelType> kForms[] = {
      {real, float32}, {real, uint8},        {byte, uint8},     {wide, uint8},
      {wide, uint16},  {separable, float32}, {separable, uint8}};
  std::vector<Case> cases;
  for (const auto& [kind, type] : kForms) {
    for (const int side : {3, 5, 7, 9, 11, 13, 15, 19, 23, 31, 39, 47, 63, 79, 95, 127, 191, 255})
      cases.push_back({side, side, kind, type, shape});
  }
  return cases;
}

std::vector<Case> drawn_cases(std::uint32_t seed) {
  using enum PixelType;
  constexpr int kLinearCount = 48;
  constexpr int kCount = kLinearCount + 20;
  constexpr std::int64_t kMostBytes = 400 << 20;
  Draw draw(seed);
  std::vector<Case> cases;
  while (cases.size() < kCount) {
    Case test = {
        .kernel_width = draw.spread(2, 32),
        .kernel_height = draw.spread(2, 32),
        .kind = static_cast<TapKind>(cases.size() < kLinearCount ? cases.size() % 6
                                                                 : 6 + cases.size() % 5),
        .type = draw.one_of({uint8, uint8, uint8, uint16, int16, float32, float32}),
        .shape = {draw.spread(64, 16384), draw.spread(64, 16384), draw.one_of({1, 1, 3, 4})},
        .offset = draw.one_of({0, draw.spread(1, 20)})};
    if (test.kind == TapKind::gaussian || test.is_bilateral())
      test.kernel_height = test.kernel_width |= 1;
    if (test.shape.samples() < 1 << 19) test.shape.batch = draw.one_of({1, 1, draw.spread(2, 100)});
    if (test.shape.samples() * size_of(test.type) < kMostBytes) cases.push_back(test);
  }
  return cases;
}

}  // namespace pixkern::bench
