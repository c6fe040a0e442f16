#include <pixkern/peaks.hpp>

#include <algorithm>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "cpu/match/peak_scan.hpp"
#include "ops/checks.hpp"
#include "ops/search.hpp"

namespace pixkern {
namespace {

constexpr std::string_view kName = "pick_matches";

Peaks peaks_of(const Image& scores, Score score, const PeakSearch& search) {
  check_on_host(kName, "map", scores);
  const Shape& shape = scores.shape();
  if (scores.type() != PixelType::float32 || shape != Shape{shape.width, shape.height}) {
    fail("{}: the map is {} {}; give one channel of float32", kName, describe(shape),
         name_of(scores.type()));
  }
  const ScoreMap map = {scores.view().row<float>(0), shape.width, static_cast<int>(shape.width),
                        static_cast<int>(shape.height), score};
  return cpu::scan_for_peaks(map, search, thread_limit());
}

}  // namespace

std::vector<Match> pick_matches(const std::vector<Footprint>& windows,
                                const std::function<Image(int)>& scores_of,
                                const FindOptions& options) {
  check_search(kName, options, windows.size());
  for (const Footprint& window : windows)
    check_shape(kName, "window", {window.width, window.height});
  // Asking for the maps again is dear.
  const std::int64_t wanted = std::max(Search::kPeaksAtOnce, 64 * std::int64_t{options.count});
  const auto scan = [&](const Round& round, const PeakSearch& search) {
    std::vector<Peaks> all;
    for (int index = round.first_template; index < round.end_template; ++index)
      all.push_back(peaks_of(scores_of(index), options.score, search));
    return all;
  };
  return Search{windows, options, 1, 1, wanted, scan}.run();
}

}  // namespace pixkern
