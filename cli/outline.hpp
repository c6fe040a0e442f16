// A picture with its matches outlined.
#pragma once

#include <vector>

#include "picture.hpp"

namespace pixkern::cli {

/// Colour of the picture's depth, with alpha if it has any transparency.
Format outlined_format(const Image& picture);

Picture outlined(const Picture& picture, const std::vector<Match>& matches);

}  // namespace pixkern::cli
