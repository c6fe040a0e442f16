#include "match_harness.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <cmath>

#include <pixkern/names.hpp>

#include "core/backend.hpp"
#include "core/view.hpp"
#include "framed.hpp"
#include "ops/match.hpp"

namespace pixkern::test {
namespace {

constexpr Named<MatchAlgorithm> kAlgorithms[] = {{"direct", MatchAlgorithm::direct},
                                                 {"packed", MatchAlgorithm::packed},
                                                 {"fft", MatchAlgorithm::fft}};

/// Four of the bytes round a Framed view.
constexpr std::uint32_t kUnwritten = 0xA5A5A5A5;

std::string_view word_for(const auto& names, auto value) {
  return std::ranges::find(names, value, &Named<decltype(value)>::value)->name;
}

std::string describe(const Pixels& pixels) {
  return fmt::format("{} {}", pixkern::describe(pixels.shape), name_of(pixels.type));
}

std::string describe(const MatchCase& test) {
  const auto& [pixels, score, extent, mask] = test.pattern;
  const auto placement = [](const Placement& at) {
    return std::vector{at.offset, at.row_padding, at.image_padding};
  };
  return fmt::format("image {}, template {}, mask {}, {}, extent {}, planar {}, placements {} {}",
                     describe(test.image), describe(pixels), mask ? describe(*mask) : "none",
                     word_for(kScoreNames, score), word_for(kExtentNames, extent), test.is_planar,
                     placement(test.input_placement), placement(test.output_placement));
}

std::string describe(const Match& match) {
  return fmt::format("{} at ({}, {}) in {}x{} at ({}, {}) of picture {}, template {}", match.score,
                     match.x, match.y, match.width, match.height, match.left, match.top,
                     match.picture, match.template_index);
}

/// Compares maps with the reference, which it asks about as many windows as it can afford.
class Judge {
 public:
  explicit Judge(const MatchCase& test)
      : test_(test),
        first_(reference::first_place(test.pattern.pixels.shape, test.pattern.extent)),
        shape_(reference::shape_of_scores(test.image.shape, test.pattern.pixels.shape,
                                          test.pattern.extent)),
        affordable_(std::max(kFewestWindows, kProducts / test.pattern.pixels.shape.samples())) {
    if (is_sampled()) {
      ask_a_sample();
    } else {
      for (std::int64_t index = 0; index < shape_.samples(); ++index) ask(index);
    }
  }

  const Shape& shape() const { return shape_; }

  testing::AssertionResult operator()(const ConstView& view) {
    if (view.shape != shape_ || view.type != PixelType::float32)
      return testing::AssertionFailure() << "the map is " << describe(pixels_of(view));
    std::vector<float> scores(shape_.samples());
    copy(view, {scores.data(), view.type, shape_});
    if (is_sampled() && !first_map_.empty()) ask_about_differences(scores);
    if (first_map_.empty()) first_map_ = scores;
    const auto odd = std::ranges::find_if(scores, [&](float score) { return !is_possible(score); });
    if (odd != scores.end()) return failure(odd - scores.begin(), *odd) << " (impossible)";
    for (const auto& [index, exact] : answers_) {
      if (!exact.allows(scores[index])) return failure(index, scores[index]);
      if (!exact.allows(first_map_[index]))
        return failure(index, first_map_[index]) << ", from the public call";
    }
    return testing::AssertionSuccess();
  }

 private:
  static constexpr std::int64_t kProducts = 2'000'000;
  static constexpr std::int64_t kFewestWindows = 40;

  bool is_sampled() const { return affordable_ < shape_.samples(); }
  bool is_bounded() const {
    return test_.pattern.score == Score::ncc || test_.pattern.score == Score::zncc;
  }

  bool is_possible(float score) const {
    if (std::bit_cast<std::uint32_t>(score) == kUnwritten) return false;
    if (std::isnan(score)) return true;
    return is_distance(test_.pattern.score) ? score >= 0 : !is_bounded() || std::abs(score) <= 1;
  }

  Place place_of(std::int64_t index) const {
    return {first_.left + index % shape_.width, first_.top + index / shape_.width % shape_.height,
            index / shape_.width / shape_.height};
  }

  std::int64_t index_of(std::int64_t x, std::int64_t y, std::int64_t picture) const {
    return (picture * shape_.height + std::clamp<std::int64_t>(y, 0, shape_.height - 1)) *
               shape_.width +
           std::clamp<std::int64_t>(x, 0, shape_.width - 1);
  }

  void ask(std::int64_t index) {
    answers_.emplace_back(index, reference::score_at(test_.pattern, test_.image, place_of(index)));
  }

  /// The corners, the copies with their neighbours, and others, of which many are on the edges.
  void ask_a_sample() {
    for (int i = 0; i < 4; ++i)
      ask(index_of(i % 2 * shape_.width, i / 2 * shape_.height, i / 2 * (shape_.batch - 1)));
    for (const auto& [left, top, picture] : test_.copies) {
      for (int i = 0; i < 9; ++i)
        ask(index_of(left - first_.left + i % 3 - 1, top - first_.top + i / 3 - 1, picture));
    }
    Random random(shape_.samples());
    const auto along = [&](std::int64_t side) {
      const auto last = static_cast<int>(side - 1);
      return random.between(-last / 8, last + last / 8);
    };
    for (std::int64_t i = 0; i < affordable_; ++i) {
      const int x = along(shape_.width);
      const int y = along(shape_.height);
      ask(index_of(x, y, i % shape_.batch));
    }
  }

  /// A sample would miss a fault in a few windows, but two algorithms seldom share one.
  void ask_about_differences(const std::vector<float>& scores) {
    std::vector<std::pair<double, std::int64_t>> gaps;
    for (std::int64_t index = 0; index < shape_.samples(); ++index) {
      const double a = scores[index];
      const double b = first_map_[index];
      if (a == b || (std::isnan(a) && std::isnan(b))) continue;
      const bool is_exact = a == 0 || b == 0 || a == 1 || b == 1;
      const double gap = is_exact ? 1 : std::abs(a - b) / (is_bounded() ? 1 : std::abs(a));
      if (std::isnan(gap) || gap > 1e-4) gaps.emplace_back(std::isnan(gap) ? -1e9 : -gap, index);
    }
    const auto count = std::min(std::ssize(gaps), affordable_ / 4);
    std::ranges::nth_element(gaps, gaps.begin() + count);
    for (std::int64_t i = 0; i < count; ++i) ask(gaps[i].second);
  }

  testing::AssertionResult failure(std::int64_t index, float score) const {
    const Place place = place_of(index);
    const auto [value, tolerance] = reference::score_at(test_.pattern, test_.image, place);
    return testing::AssertionFailure()
           << fmt::format("score ({}, {}) of picture {} is {}{}, not within {} of {}",
                          place.left - first_.left, place.top - first_.top, place.picture, score,
                          std::bit_cast<std::uint32_t>(score) == kUnwritten ? " (unwritten)" : "",
                          tolerance, value);
  }

  const MatchCase& test_;
  Place first_;
  Shape shape_;
  std::int64_t affordable_;
  std::vector<std::pair<std::int64_t, reference::ExactScore>> answers_;
  std::vector<float> first_map_;
};

/// A case's template and mask on one device.
struct Operands {
  Operands(const MatchCase& test, Device device)
      : pattern(image_of(test.is_planar ? planes_of(test.pattern.pixels) : test.pattern.pixels),
                test.input_placement, device),
        options{.score = test.pattern.score,
                .extent = test.pattern.extent,
                .planes = test.is_planar ? test.image.shape.channels : 1} {
    if (test.pattern.mask)
      options.mask =
          mask.emplace(image_of(*test.pattern.mask), test.input_placement, device).view();
  }

  Framed pattern;
  std::optional<Framed> mask;
  MatchOptions options;
};

void check_algorithms(const ConstView& input, const Operands& operands, Placement placement,
                      Judge& judge) {
  const Device device = input.device;
  Matching job =
      plan_matching("test", "template", input, operands.pattern.view(), operands.options);
  const auto products = static_cast<double>(judge.shape().samples() * job.pattern.shape.samples());
  for (const auto& [name, algorithm] : kAlgorithms) {
    SCOPED_TRACE(fmt::format("algorithm {}, template on {}", name, job.pattern.device.name()));
    const bool is_direct = algorithm == MatchAlgorithm::direct;
    if (is_direct && products > (device == Device::cpu() ? 5e7 : 1e11)) continue;
    const auto attempt = [&] {
      const Framed output(job.output.format(), placement, device);
      job.output = output.view();
      if (!backend_for(device).try_match(job, algorithm, {})) {
        EXPECT_FALSE(is_direct) << "it refused the job";
        return;
      }
      EXPECT_TRUE(judge(output.view()));
      EXPECT_TRUE(output.sentinels_are_intact());
    };
    // Small cases are enough to tell instruction sets apart.
    if (products > (is_direct ? 2e6 : 3e8) || input.shape.samples() > 200'000) {
      attempt();
    } else {
      for_each_instruction_set(device, attempt);
    }
  }
}

/// Each template's scores, from calls on so many pictures at a time.
std::vector<Pixels> maps_of(const ConstView& input, const std::vector<ConstView>& patterns,
                            const FindOptions& search, std::int64_t pictures) {
  std::vector<Pixels> maps;
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    const MatchOptions options = {search.score, search.extent,
                                  search.masks.empty() ? std::nullopt : search.masks[i],
                                  search.planes};
    const Format format = plan_match_template(input.format(), patterns[i], options).result;
    Image scores(format.type, format.shape, input.device);
    for (std::int64_t first = 0; first < format.shape.batch; first += pictures) {
      match_template(input.images(first * search.planes, pictures * search.planes),
                     scores.view().images(first, pictures), patterns[i], options);
    }
    maps.push_back(pixels_of(scores));
  }
  return maps;
}

}  // namespace

void check_match(Device device, const MatchCase& test) {
  SCOPED_TRACE(describe(test));
  Judge judge(test);
  const Image image = image_of(test.is_planar ? planes_of(test.image) : test.image);
  const Framed input(image, test.input_placement, device);
  const Operands beside(test, device);
  const Bytes taps = bytes_of(beside.pattern.view());
  ASSERT_TRUE(judge(match_template(input.view(), beside.pattern.view(), beside.options)))
      << "from the public call";
  check_algorithms(input.view(), beside, test.output_placement, judge);
  if (device != Device::cpu()) {
    const Operands on_host(test, Device::cpu());
    check_algorithms(input.view(), on_host, test.output_placement, judge);
    EXPECT_TRUE(judge(match_template(input.view(), on_host.pattern.view(), beside.options)))
        << "with the template on the host, and any mask on the device";
    EXPECT_TRUE(judge(match_template(input.view(), beside.pattern.view(), on_host.options)))
        << "with the template on the device, and any mask on the host";
  }
  EXPECT_TRUE(bytes_of(input.view()) == bytes_of(image)) << "the image changed";
  EXPECT_TRUE(bytes_of(beside.pattern.view()) == taps) << "the template changed";
}

testing::AssertionResult has_scores(const ConstView& scores, const MatchCase& test) {
  return Judge(test)(scores) << "; " << describe(test);
}

std::vector<Match> check_find(Device device, const Pixels& image,
                              const std::vector<Pixels>& patterns, FindOptions options,
                              const std::vector<std::optional<Pixels>>& masks) {
  SCOPED_TRACE(fmt::format(
      "image {}, {} templates from {}, {} masks, {}, extent {}, count {}, threshold {}, distance "
      "{}, each {}, planes {}",
      describe(image), patterns.size(), describe(patterns.front()), masks.size(),
      word_for(kScoreNames, options.score), word_for(kExtentNames, options.extent), options.count,
      options.threshold.value_or(NAN), options.min_distance.value_or(NAN), options.each,
      options.planes));
  std::vector<Image> kept;
  const auto send = [&](const Pixels& pixels, Device place) -> ConstView {
    return kept.emplace_back(image_of(options.planes > 1 ? planes_of(pixels) : pixels, place));
  };
  const ConstView input = send(image, device);
  std::vector<ConstView> views;
  std::vector<Shape> shapes;
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    views.push_back(send(patterns[i], i % 2 == 0 ? device : Device::cpu()));
    shapes.push_back(patterns[i].shape);
    if (masks.empty()) continue;
    std::optional<ConstView>& mask = options.masks.emplace_back();
    if (const auto& pixels = masks[i]) mask = send(*pixels, i % 3 == 0 ? device : Device::cpu());
  }
  std::vector<Match> found = find_template(input, views, options);
  const auto agrees = [&](std::int64_t pictures) {
    return same_matches(found,
                        reference::pick(shapes, maps_of(input, views, options, pictures), options));
  };
  // A search may take the pictures singly, and the algorithm, so the last bit, may depend on that.
  if (image.shape.batch == 1 || !agrees(image.shape.batch)) {
    EXPECT_TRUE(agrees(1));
  }
  return found;
}

testing::AssertionResult same_matches(const std::vector<Match>& actual,
                                      const std::vector<Match>& expected) {
  const auto [got, wanted] =
      std::ranges::mismatch(actual, expected, [](const Match& a, const Match& b) {
        const auto whole = [](const Match& match) {
          return std::tie(match.left, match.top, match.width, match.height, match.score,
                          match.template_index, match.picture);
        };
        return whole(a) == whole(b) && std::abs(a.x - b.x) + std::abs(a.y - b.y) < 1e-6;
      });
  if (got == actual.end() && wanted == expected.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << fmt::format("match {} of {} is {}, not {} (of {})", got - actual.begin(), actual.size(),
                        got == actual.end() ? "missing" : describe(*got),
                        wanted == expected.end() ? "missing" : describe(*wanted), expected.size());
}

}  // namespace pixkern::test
