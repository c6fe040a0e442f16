// How far two images of one shape and real type differ. These wait for the stream.
#pragma once

#include <cstdint>
#include <optional>

#include <pixkern/image.hpp>

namespace pixkern {

struct CompareOptions {
  /// The signal's range: by default the type's maximum, or 1 for floats.
  std::optional<double> peak = std::nullopt;
  Stream stream = {};
  std::optional<Device> device = std::nullopt;
};

/// Over all samples, of all images of a batch. A NaN differs from everything, and makes the rest
/// NaN.
struct Difference {
  /// 10 log10(peak^2 / mean_squared_error) decibels; infinity for equal images.
  double psnr;
  double mean_squared_error;
  double largest_error;
  std::int64_t differing_samples;
};

Difference compare(ConstView a, ConstView b, const CompareOptions& options = {});
double psnr(ConstView a, ConstView b, const CompareOptions& options = {});

}  // namespace pixkern
