// The mean of a window in doubles, for the few pixels where floats cannot be trusted with it.
// Chiefly those are missing pixels whose neighbours are all many sigmas away, in space or on the
// guide. It takes several times as long.
#pragma once

#include "core/bilateral_point.hpp"

namespace pixkern {

/// Each present pixel of a window adds this to its weight, which is then 0 only if there is none.
inline constexpr float kTraceOfPresence = 0x1p-80F;

/// For the sums of a keyed form.
template <int kCount>
PIXKERN_PORTABLE bool needs_doubles(const Bilateral& job, const Channels<kCount>& sums) {
  const float weight = sums[kCount - 1];
  // Above this, the rounding of float exponents does not show.
  const bool is_faint = job.fills_missing && weight > 0 && weight < 0x1p-24F;
  return is_faint || !is_present(sums, NAN, 0x1p100F) || job.has_too_fine_range;
}

template <class Form>
PIXKERN_PORTABLE double squared_distance(const Channels<Form::kFields>& a,
                                         const Channels<Form::kFields>& b) {
  double sum = 0;
  for (int i = Form::kFirstKey; i < Form::kFields; ++i) {
    const double gap = fabs(double{a[i]} - b[i]);
    sum += Form::kIsL1 ? gap : gap * gap;
  }
  if (std::isnan(sum)) return 0;
  return Form::kIsL1 ? sum * sum : sum;
}

/// Sums whose weight is 1, or 0 if the whole window is missing. `point_at(dx, dy)` gives its
/// points.
PIXKERN_CALLS_EITHER_SIDE
template <class Form, class PointAt>
PIXKERN_PORTABLE_RARE Channels<Form::kValues + 1> exact_sums(const Bilateral& job,
                                                             PointAt point_at) {
  constexpr int kLast = Form::kValues;
  constexpr double kNegligible = -50;
  const Channels<Form::kFields> centre = point_at(0, 0);
  const double range_rate = job.range_rate * job.inverse_scale * job.inverse_scale;
  // Weights are relative to the greatest so far, which has these squared distances.
  int best_space = 0;
  double best_range = 0;
  double sums[kLast + 1] = {};
  for (int dy = -job.radius; dy <= job.radius; ++dy) {
    const int reach = job.reach(dy);
    for (int dx = -reach; dx <= reach; ++dx) {
      const Channels<Form::kFields> point = point_at(dx, dy);
      if (point[kLast] == 0) continue;
      const int space = dx * dx + dy * dy;
      const double range = squared_distance<Form>(centre, point);
      // Each term is subtracted apart, lest a huge one swallow the other.
      const double lead = sums[kLast] == 0 ? 1
                                           : job.space_rate * (best_space - space) +
                                                 range_rate * (best_range - range);
      if (lead < kNegligible) continue;
      const double ratio = exp2f(static_cast<float>(-fabs(lead)));
      for (int i = 0; i <= kLast; ++i)
        sums[i] = lead > 0 ? ratio * sums[i] + point[i] : sums[i] + ratio * point[i];
      if (lead > 0) {
        best_space = space;
        best_range = range;
      }
    }
  }
  Channels<kLast + 1> mean = {};
  for (int i = 0; i <= kLast && sums[kLast] > 0; ++i)
    mean[i] = static_cast<float>(sums[i] / sums[kLast]);
  return mean;
}

}  // namespace pixkern
