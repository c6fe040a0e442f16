// The one harness: a case runs on each device, instruction set and algorithm that can be forced.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>
#include <random>
#include <string>

#include <pixkern/pixkern.hpp>

#include "ops/correlate.hpp"
#include "reference/bilateral.hpp"
#include "reference/filter.hpp"

namespace pixkern {

// GoogleTest finds this by its name.
void PrintTo(Device device, std::ostream* out);  // NOLINT(readability-identifier-naming)

}  // namespace pixkern

namespace pixkern::test {

using reference::Filter;
using reference::Pixels;
using reference::Table;

inline constexpr Border kBorders[] = {Border::constant, Border::replicate, Border::reflect,
                                      Border::mirror, Border::wrap};

inline constexpr PixelType kPixelTypes[] = {PixelType::uint8, PixelType::uint16, PixelType::int16,
                                            PixelType::int32, PixelType::float32};
inline constexpr KernelOptions kNormalised = {.scale = Scale::sum()};

/// Skips the test where `device` is absent, or fails it under PIXKERN_REQUIRE_GPU=1.
void require(Device device);

class OnGpu : public testing::Test {
 protected:
  void SetUp() override { require(Device::cuda()); }
};

class OnDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override { require(device()); }
  static Device device() { return GetParam(); }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define PIXKERN_ON_EACH_DEVICE(Suite)                                               \
  using Suite = ::pixkern::test::OnDevice;                                          \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Device::cpu(), Device::cuda()), \
                           [](const auto& test) { return test.index == 0 ? "cpu" : "cuda"; })
// NOLINTEND(bugprone-macro-parentheses)

/// Where a view lies in its buffer, in samples. Sentinels fill the rest.
struct Placement {
  int offset = 0;
  int row_padding = 0;
  int image_padding = 0;
};

struct Case {
  Pixels input;
  Filter filter;
  /// Replaces the Kernel that would be made from the filter's taps.
  std::optional<Kernel> kernel = std::nullopt;
  Placement input_placement = {};
  Placement output_placement = {};
};

struct BilateralCase {
  Pixels input;
  reference::BilateralFilter filter;
  /// The guide's too.
  Placement input_placement = {};
  Placement output_placement = {};
};

/// A GPU has one.
void for_each_instruction_set(Device device, const std::function<void()>& run);

/// Checks the public call, and every way to force it, against the reference.
void check(Device device, const Case& test);
void check_bilateral(Device device, const BilateralCase& test);
/// The same, and that the reference gives `expected`.
void check(Device device, const Case& test, const std::vector<double>& expected);
/// Checks every way to force a stencil. Of the case's filter only the options count.
void check_forced(Device device, const Case& test, const Stencil& stencil, const Pixels& expected);

/// Within the tolerance of `expected`. NaN equals NaN.
testing::AssertionResult same_pixels(const Pixels& actual, const Pixels& expected);

Pixels row_of(std::vector<double> samples, PixelType type = PixelType::uint8);
Pixels flat(Shape shape, double value, PixelType type = PixelType::uint8);
Pixels pixels_of(ConstView view);
Image image_of(const Pixels& pixels, Device device = Device::cpu());
/// The channels as successive grey images.
Pixels planes_of(const Pixels& pixels);
Table filled(int width, int height, double tap);
Table outer_product(const std::vector<double>& row, const std::vector<double>& column);

class Random {
 public:
  explicit Random(std::uint32_t seed) : engine_(seed) {}

  /// Both ends included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1U)); }

  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[between(0, static_cast<int>(values.size()) - 1)];
  }

  double real(double low, double high) {
    return low + (high - low) * 0x1p-32 * static_cast<double>(engine_());
  }

  /// Over the whole range of an integer type; floats within +-1000.
  Pixels pixels(Shape shape, PixelType type = PixelType::uint8);
  std::vector<double> taps(int count, int low, int high);
  std::vector<double> reals(int count, double low, double high);
  Table table(int width, int height, int low, int high);

 private:
  std::mt19937 engine_;
};

/// Matches a callable that throws an Error whose message holds `words`.
inline auto fails_with(const std::string& words) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(words));
}

}  // namespace pixkern::test
