// What the benchmark times.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <pixkern/pixkern.hpp>

namespace pixkern::bench {

using Call = std::function<void(const ConstView&, const View&)>;

/// Dense taps of a signed byte, of 16 bits or of fractions; whole factors; the two blurs. Then the
/// bilateral filter: by default, as NPP computes it, as OpenCV does, that with a small sigma_range,
/// and under a guide.
enum class TapKind {
  byte,
  wide,
  real,
  separable,
  gaussian,
  box,
  bilateral,
  channelwise,
  disc,
  narrow,
  guided
};

struct Case {
  /// Such as "9x9:byte/uint8:3840x2160x1", which opencv_peer.py reads too.
  std::string name() const;

  bool is_separable() const { return kind >= TapKind::separable && !is_bilateral(); }
  bool is_bilateral() const { return kind >= TapKind::bilateral; }
  /// Dense taps and whole factors are seeded, uneven and mostly positive.
  std::vector<std::vector<double>> taps() const;
  std::vector<double> factor(int length) const;
  /// Three of them reach a Gaussian's ends.
  double sigma() const { return (kernel_width - 1) / 6.0; }
  /// Two of them reach a bilateral window's ends.
  double sigma_space() const { return (kernel_width - 1) / 4.0; }
  double sigma_range() const { return kind == TapKind::narrow ? 2 : 30; }
  /// Normalised.
  Kernel kernel() const;

  /// The same on whole, packed rows of a multiple of 64 pixels.
  Case aligned_neighbour() const;

  int kernel_width;
  int kernel_height;
  TapKind kind = TapKind::byte;
  PixelType type = PixelType::uint8;
  Shape shape = {3840, 2160};
  /// The views are crops that start this many pixels into their rows.
  int offset = 0;
};

/// The parameters of drawn cases.
class Draw {
 public:
  explicit Draw(std::uint32_t seed) : engine_(seed) {}

  /// Evenly in its logarithm.
  int spread(double low, double high) {
    return static_cast<int>(low * std::pow(high / low, std::uniform_real_distribution()(engine_)));
  }

  template <class Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[engine_() % values.size()];
  }

 private:
  std::mt19937 engine_;
};

/// The sizes that the documentation reports.
std::vector<Case> fixed_cases();
/// Kernels from 3 to 255 a side, of each kind that has its own crossover to the FFT.
std::vector<Case> crossover_cases(const Shape& shape);
/// Shapes that nothing was tuned to.
std::vector<Case> drawn_cases(std::uint32_t seed);

}  // namespace pixkern::bench
