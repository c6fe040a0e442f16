// libjpeg-turbo, called as any program would, and the transforms as plain matrix products.
#pragma once

#include <cstdint>
#include <vector>

#include <pixkern/pixkern.hpp>

namespace pixkern::reference {

using File = std::vector<std::uint8_t>;

/// Of one interleaved host picture, at the options' first quality.
File libjpeg_encode(const ConstView& picture, const jpeg::EncodeOptions& options);
/// To that many channels.
Image libjpeg_decode(const File& file, int channels);
/// Of each component, as dct_quantize lays them out.
std::vector<Image> libjpeg_coefficients(const File& file);

/// Of host images.
Image dct_quantize(const ConstView& plane, const jpeg::QuantTable& table);
Image dequantize_idct(const ConstView& coefficients, const jpeg::QuantTable& table);

}  // namespace pixkern::reference
