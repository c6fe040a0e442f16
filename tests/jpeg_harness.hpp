// Checks JPEG's operations against libjpeg-turbo.
#pragma once

#include "framed.hpp"
#include "reference/jpeg.hpp"

namespace pixkern::test {

inline constexpr jpeg::Subsampling kSubsamplings[] = {
    jpeg::Subsampling::yuv444, jpeg::Subsampling::yuv422, jpeg::Subsampling::yuv420,
    jpeg::Subsampling::grey};

enum class Texture {
  noise,
  /// Only 0 and 255, which make the largest coefficients.
  extremes,
  /// Ramps with a little noise, like a photograph.
  smooth,
  /// Flat but for a fine ripple, which makes long runs of zeros.
  ripple,
  flat
};

Image textured(Texture texture, const Shape& shape, Random& random);
jpeg::QuantTable random_table(Random& random, int largest);

/// Names the first byte that differs.
testing::AssertionResult same_bytes(const Bytes& actual, const Bytes& expected);
testing::AssertionResult same_image(const ConstView& actual, const ConstView& expected);

/// Checks the files, the round trip and the coefficients of interleaved host pictures. They go in
/// as planes if the options say so.
void check_jpeg(Device device, const ConstView& pictures, const jpeg::EncodeOptions& options,
                Placement placement = {});

}  // namespace pixkern::test
