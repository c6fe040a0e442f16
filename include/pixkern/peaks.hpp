// The second half of `find_template`, for maps of scores that the caller makes.
#pragma once

#include <functional>
#include <vector>

#include <pixkern/match.hpp>

namespace pixkern {

/// The matches that `find_template` would take from such maps of one picture. `windows` has the
/// footprint of each template's plan. `scores_of` gives a template's map, as one channel of float32
/// on the host, and may be asked again: one map is held at a time.
///
/// Of the options only `count`, `threshold`, `min_distance`, `each` and `score` matter.
std::vector<Match> pick_matches(const std::vector<Footprint>& windows,
                                const std::function<Image(int template_index)>& scores_of,
                                const FindOptions& options = {});

}  // namespace pixkern
