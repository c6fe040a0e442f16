// The benchmark of template matching.
#pragma once

#include <optional>

#include "cases.hpp"

namespace pixkern::bench {

struct MatchCase {
  /// Such as "zncc:16x16/uint8:3840x2160x1:mask", which opencv_peer.py reads too.
  std::string name() const;

  int width = 0;
  int height = 0;
  PixelType type = PixelType::uint8;
  Shape shape = {3840, 2160};
  Score score = Score::zncc;
  /// By the ellipse that fills the template.
  bool is_masked = false;
  /// The image is a crop that starts this many pixels into its rows.
  int offset = 0;
  /// The matches that find_template is asked for, or 0 to time match_template.
  int count = 0;
  std::optional<double> threshold = std::nullopt;
  int templates = 1;
};

std::vector<MatchCase> fixed_match_cases();
/// Shapes that nothing was tuned to.
std::vector<MatchCase> drawn_match_cases(std::uint32_t seed);

/// A map is timed beside a copy that moves as many bytes and, on a GPU, its peers; or else beside
/// each algorithm. A search is timed beside its maps and the wait for them.
void register_matching(const std::vector<MatchCase>& cases, const ConstView& photo, Device device,
                       bool times_algorithms);

}  // namespace pixkern::bench
