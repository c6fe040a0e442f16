#pragma once

#include <optional>
#include <vector>

#include "cases.hpp"

namespace pixkern::bench {

/// Inputs and outputs that together exceed the caches, for calls to take in turn.
class Ring {
 public:
  /// The RGB photograph is repeated over the case's shape; one channel is its green. The outputs
  /// are like the inputs, or else packed images of the format `result`.
  Ring(const ConstView& photo, const Case& test, Device device, std::optional<Format> result = {});

  int slots() const { return static_cast<int>(inputs_.size()); }
  /// Returns the output.
  View run(const Call& call);
  /// Seconds a call, from the first of a batch being queued to the last being done.
  double time(const Call& call, int calls);

 private:
  Case test_;
  bool crops_outputs_;
  std::size_t turn_ = 0;
  std::vector<Image> inputs_;
  std::vector<Image> outputs_;
};

struct Timed {
  Ring& ring;
  Call call;
};

/// Seconds a call for each. Their batches take turns, so a machine that drifts slows all alike.
std::vector<double> median_times(const std::vector<Timed>& all, int most_calls = 400);

}  // namespace pixkern::bench
