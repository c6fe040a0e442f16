// Template matching: a score for each place where a template could lie, and the best of them.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include <pixkern/border.hpp>
#include <pixkern/plan.hpp>

namespace pixkern {

/// S is the window and T the template. A prime takes each channel's mean away, and sums run over
/// pixels and channels.
enum class Score {
  cc,    ///< sum S T
  ncc,   ///< sum S T / sqrt(sum S^2 sum T^2), or 0 where that divides by 0
  zcc,   ///< sum S' T'
  zncc,  ///< sum S' T' / sqrt(sum S'^2 sum T'^2), or 0 where that divides by 0
  ssd,   ///< sum (S - T)^2
  nssd,  ///< sum (S - T)^2 / sqrt(sum S^2 sum T^2), and 0 wherever S = T
};

/// Whether lower scores are better.
constexpr bool is_distance(Score score) { return score == Score::ssd || score == Score::nssd; }
constexpr bool is_centred(Score score) { return score == Score::zcc || score == Score::zncc; }
constexpr bool is_normalised(Score score) {
  return score == Score::ncc || score == Score::zncc || score == Score::nssd;
}

struct MatchOptions {
  Score score = Score::zncc;
  /// Pixels outside the image are 0. `same` puts the template's pixel (width / 2, height / 2) on
  /// the output's.
  Extent extent = Extent::valid;
  /// One channel of the template's size. Only pixels where it is not 0 count, in every sum.
  std::optional<ConstView> mask = std::nullopt;
  /// For planar colour: so many successive grey images are the channels of one picture, and of the
  /// template.
  int planes = 1;
  Stream stream = {};
  /// Where the work runs; by default where the image lives. Host pixels go there and back.
  std::optional<Device> device = std::nullopt;
};

/// One channel of float32 scores for each picture. A NaN or an infinity makes NaN of those whose
/// windows cover it. The template has the image's channels and any real type. It and its mask may
/// live on the host or with the image.
Image match_template(ConstView image, ConstView pattern, const MatchOptions& options = {});
void match_template(ConstView image, View output, ConstView pattern,
                    const MatchOptions& options = {});
/// The plan borrows the template and its mask, whose pixels only `run` reads.
Plan plan_match_template(const Format& image, ConstView pattern, const MatchOptions& options = {});

struct Match {
  /// The template's top-left corner in the image, to a fraction of a pixel.
  double x;
  double y;
  /// The window that has the score.
  std::int64_t left;
  std::int64_t top;
  std::int64_t width;
  std::int64_t height;
  double score;
  /// In the list of templates, and in the batch.
  int template_index;
  int picture;
};

struct FindOptions {
  static constexpr int kAll = std::numeric_limits<int>::max();

  /// The most matches for a picture, over all the templates.
  int count = 1;
  /// The worst score that still matches.
  std::optional<double> threshold = std::nullopt;
  /// Between the centres of two matches. By default half the shortest side of their templates.
  std::optional<double> min_distance = std::nullopt;
  /// Applies `count` and `min_distance` to each template alone.
  bool each = false;
  /// None, or one for each template.
  std::vector<std::optional<ConstView>> masks = {};
  // The rest are as in MatchOptions.
  Score score = Score::zncc;
  Extent extent = Extent::valid;
  int planes = 1;
  Stream stream = {};
  std::optional<Device> device = std::nullopt;
};

/// The best local peaks of the scores: picture by picture, the best first, and ties in row order.
/// A template on which the score is undefined is an error. This waits for the stream.
std::vector<Match> find_template(ConstView image, const std::vector<ConstView>& patterns,
                                 const FindOptions& options = {});
std::vector<Match> find_template(ConstView image, ConstView pattern,
                                 const FindOptions& options = {});

}  // namespace pixkern
