// What match_template and find_template share.
#pragma once

#include <string_view>

#include "core/matching.hpp"

namespace pixkern {

/// Checks the formats. `role` names the template in messages. The job borrows the views; its output
/// has a shape but no pixels.
Matching plan_matching(std::string_view operation, std::string_view role, const ConstView& image,
                       const ConstView& pattern, const MatchOptions& options);

/// Checks the job's template and mask. Where one is neither on the host nor on the input's device,
/// this points the job at a copy on the host, which it adds to `copies`.
void fetch_operands(std::string_view operation, std::string_view role, Matching& job,
                    const Stream& stream, std::vector<Image>& copies);

}  // namespace pixkern
