#pragma once

#include <cstdint>
#include <vector>

#include "cuda/jpeg/huffman.hpp"
#include "cuda/jpeg/jpeg.hpp"

namespace pixkern::cuda::jpeg {

/// All that comes before a scan's bytes, as libjpeg writes it.
std::vector<std::uint8_t> header_of(const Encoding& job, int quality, const HuffmanTables& huffman);

}  // namespace pixkern::cuda::jpeg
