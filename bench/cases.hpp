// What the benchmark times.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <pixkern/pixkern.hpp>

namespace pixkern::bench {

enum class TapKind { byte, wide, separable };

struct Case {
  /// Such as "9x9:byte/3840x2160x1", which opencv_peer.py reads too.
  std::string name() const;
  /// Seeded, uneven and mostly positive.
  std::vector<std::vector<double>> taps() const;

  int kernel_width;
  int kernel_height;
  Shape shape = {3840, 2160};
  TapKind kind = TapKind::byte;
  /// The views are crops that start this many pixels into their rows.
  int offset = 0;
};

/// The sizes that the documentation reports.
std::vector<Case> fixed_cases();
/// Shapes that nothing was tuned to.
std::vector<Case> drawn_cases(std::uint32_t seed);

}  // namespace pixkern::bench
