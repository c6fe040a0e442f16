#pragma once

#include <nppdefs.h>

#include <vector>

#include <pixkern/pixkern.hpp>

namespace pixkern::bench {

/// nppiFilterBorder_8u on the default stream: a convolution that replicates borders and truncates.
class NppFilter {
 public:
  NppFilter(const std::vector<std::vector<double>>& taps, Anchor anchor, double scale);

  /// For 1, 3 or 4 channels.
  void operator()(const ConstView& input, const View& output) const;

 private:
  NppiSize size_;
  NppiPoint anchor_;
  Npp32s scale_;
  Image taps_;
  NppStreamContext context_ = {};
};

}  // namespace pixkern::bench
