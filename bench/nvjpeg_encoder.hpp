#pragma once

#include <memory>

#include "cases.hpp"

namespace pixkern::bench {

/// Encodes a view's pictures into `buffer`, and waits for them. Its output is not used.
Call nvjpeg_encoder(const Shape& shape, const jpeg::EncodeOptions& options, jpeg::Buffer buffer);

std::shared_ptr<void> pinned_memory(std::size_t bytes);

}  // namespace pixkern::bench
