#include <fmt/core.h>

#include <algorithm>

#include "device_choice.hpp"
#include "match_report.hpp"
#include "match_search.hpp"
#include "outline.hpp"
#include "print.hpp"

namespace pixkern::cli {
namespace {

namespace fs = std::filesystem;

/// The file that writing to `path` would make, through links to what does not exist yet too.
fs::path destination_of(fs::path path) {
  std::error_code ignored;
  // A loop of links has no known status.
  while (status_known(status(path, ignored)) && is_symlink(path, ignored))
    path = path.parent_path() / read_symlink(path);
  const fs::path resolved = weakly_canonical(absolute(path), ignored);
  return resolved.empty() ? path : resolved;
}

void check_inputs_kept(const MatchRequest& request, std::string_view option,
                       const fs::path& output) {
  const auto is_output = [&](const fs::path& input) {
    std::error_code absent;
    return equivalent(input, output, absent);
  };
  if (is_output(request.input) || std::ranges::any_of(request.templates, is_output) ||
      std::ranges::any_of(request.masks, is_output)) {
    throw UsageError(
        fmt::format("{} {} would replace an input; name another file", option, output.string()));
  }
}

/// A percentage would otherwise pass for a search that found nothing.
void check_threshold(const FindOptions& options) {
  const double threshold = options.threshold.value_or(0);
  if (is_normalised(options.score) && !is_distance(options.score) && threshold > 1) {
    throw UsageError(
        fmt::format("--threshold is {}, but no score passes 1; for 90%, give 0.9", threshold));
  }
}

void check_usage(const MatchRequest& request) {
  const std::size_t templates = request.templates.size();
  if (request.masks.size() > 1 && request.masks.size() != templates) {
    throw UsageError(fmt::format("there are {} masks for {} templates; give one, or one for each",
                                 request.masks.size(), templates));
  }
  if (!request.scores.empty() && templates > 1) {
    throw UsageError(fmt::format(
        "--scores holds the map of one template, not of {}; run the command for each", templates));
  }
  check_threshold(request.find);
  check_inputs_kept(request, "--scores", request.scores);
  check_inputs_kept(request, "--draw", request.draw);
  if (!request.scores.empty() && !request.draw.empty() &&
      destination_of(request.scores) == destination_of(request.draw))
    throw UsageError("--scores and --draw name the same file; give each its own");
}

/// Floats where the format holds them.
PixelType checked_type_of_scores(const fs::path& file, const Shape& shape) {
  as_usage([&] { check_writable(file, PixelType::uint8, shape); });
  try {
    check_writable(file, PixelType::float32, shape);
    return PixelType::float32;
  } catch (const Error&) {
    return PixelType::uint8;
  }
}

/// From black for the worst score to white for the best.
Image picture_of(const Image& scores, Score score) {
  if (!is_distance(score)) return stretch_contrast(scores);
  return stretch_contrast(convert_pixels(scores, 1, PixelType::float32, -1));
}

}  // namespace

bool run_match(const MatchRequest& request) {
  check_usage(request);
  const Picture picture = read_input(request);
  const Search search(request, picture.pixels);
  std::optional<PixelType> type_of_scores;
  if (!request.scores.empty())
    type_of_scores = checked_type_of_scores(request.scores, search.shape_of_scores());
  if (!request.draw.empty()) {
    const Format drawn = outlined_format(picture.pixels);
    as_usage([&] { check_writable(request.draw, drawn.type, drawn.shape); });
  }

  std::vector<Match> matches;
  std::optional<Image> scores;
  const Shape& shape = picture.pixels.shape();
  run_on(request.options.device, {shape.width, shape.height}, search.products(),
         [&](Device device) { matches = search.run(device, type_of_scores ? &scores : nullptr); });

  if (scores) {
    if (type_of_scores == PixelType::uint8) scores = picture_of(*scores, request.find.score);
    write_picture(request, request.scores, *scores);
  }
  if (!request.draw.empty()) {
    const Picture drawn = outlined(picture, matches);
    write_picture(request, request.draw, drawn.pixels, drawn.metadata);
  }
  if (request.json) {
    print_line(json_of(matches, request.templates));
  } else if (!matches.empty()) {
    print_line(table_of(matches, request.templates));
  } else {
    fmt::print(stderr, "pixkern: {}\n",
               request.find.threshold ? "no match passed --threshold" : "no score is finite");
  }
  return !matches.empty();
}

}  // namespace pixkern::cli
