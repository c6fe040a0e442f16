#pragma once

#include "core/bilateral.hpp"

namespace pixkern {

/// A call whose arguments have been checked against its input's format.
class BilateralCall {
 public:
  BilateralCall(const Format& input, double sigma_space, double sigma_range,
                BilateralOptions options);

  Footprint footprint() const { return {-radius_, -radius_, 2 * radius_ + 1, 2 * radius_ + 1}; }

  void run(ConstView input, const View& output) const;
  /// These take checked views that do not overlap.
  Bilateral job(const ConstView& input, const View& output) const;
  void offload(const ConstView& input, const View& output, Device device) const;

 private:
  double sigma_space_;
  double sigma_range_;
  BilateralOptions options_;
  int radius_;
};

}  // namespace pixkern
