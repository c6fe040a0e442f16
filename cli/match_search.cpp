#include "match_search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device_choice.hpp"

namespace pixkern::cli {
namespace {

namespace fs = std::filesystem;

bool has_three_colours(const Image& picture) { return picture.shape().channels >= 3; }

std::optional<ConstView> view_of(const std::optional<Image>& image) {
  return image ? std::optional(image->view()) : std::nullopt;
}

Image alpha_of(const Image& picture) {
  const ConstView source = picture;
  const std::int64_t sample = size_of(source.type);
  const std::int64_t pixel = sample * source.shape.channels;
  Image alpha(source.type, {source.shape.width, source.shape.height});
  copy_strided(source.row(0) + pixel - sample, {0, source.row_stride, pixel, 0}, alpha);
  return alpha;
}

Image read_mask(const fs::path& file, const fs::path& template_file, const Shape& shape) {
  const Image mask = read(file);
  if (mask.shape().width != shape.width || mask.shape().height != shape.height) {
    throw Error(Error::Kind::argument,
                fmt::format("{}: the mask is {}x{} but {} is {}x{}; give them one size",
                            file.string(), mask.shape().width, mask.shape().height,
                            template_file.string(), shape.width, shape.height));
  }
  // In floats, so that the luma of a faint colour is not 0.
  return convert_pixels(on_black(mask), 1, PixelType::float32);
}

/// Puts `files` in the place of the operation that starts the library's messages.
void blaming(const std::string& files, auto step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::argument) throw;
    const std::string message = error.what();
    throw Error(error.kind(), files + message.substr(message.find(':')));
  }
}

}  // namespace

Search::Search(const MatchRequest& request, const Image& picture)
    : options_(request.find),
      picture_(picture),
      is_grey_(is_grey(picture)),
      is_transparent_(has_transparency(picture)) {
  std::vector<Image> patterns;
  patterns.reserve(request.templates.size());
  for (const fs::path& file : request.templates) patterns.push_back(read(file));
  // Sums over one channel could not be ranked with sums over three.
  if (!is_normalised(options_.score) && has_three_colours(picture) &&
      std::ranges::any_of(patterns, has_three_colours))
    grey_form_ = Form::luma_thrice;
  for (std::size_t index = 0; index < patterns.size(); ++index) {
    const Image& pattern = patterns[index];
    std::string files = request.templates[index].string();
    if (has_alpha(pattern) && has_uniform_alpha(pattern, 0)) {
      throw Error(Error::Kind::argument,
                  files + ": the template is wholly transparent; use one that shows something");
    }
    std::optional<Image> mask;
    if (!request.masks.empty()) {
      const fs::path& file = request.masks[index % request.masks.size()];
      mask = read_mask(file, request.templates[index], pattern.shape());
      files += " with " + file.string();
    }
    blaming(files, [&] { add(prepare(pattern, std::move(mask))); });
  }
}

Search::Template Search::prepare(const Image& pattern, std::optional<Image> mask) const {
  const double gain = white_of(picture_) / white_of(pattern);
  if (has_transparency(pattern)) {
    // Colours that differ may still be one grey.
    const Image seen = convert_pixels(pattern, is_grey_ ? 2 : 4, pattern.type());
    if (!mask && is_centred(options_.score) && has_one_colour(seen, white_of(pattern))) {
      return {convert_pixels(alpha_of(pattern), 1, picture_.type(), gain), std::nullopt,
              Form::with_alpha};
    }
    mask = opaque_pixels(pattern, view_of(mask));
  }
  const Form form = is_grey_ || !has_three_colours(pattern) ? grey_form_ : Form::colour;
  // Floats keep the detail of a template that is deeper than the picture.
  const PixelType type = gain < 1 ? PixelType::float32 : picture_.type();
  return {convert(pattern, form, type, gain), std::move(mask), form};
}

void Search::add(Template pattern) {
  const Format format = {
      picture_.type(),
      {picture_.shape().width, picture_.shape().height, pattern.pixels.shape().channels}};
  const auto mask = view_of(pattern.mask);
  const Plan plan =
      plan_match_template(format, pattern.pixels, {options_.score, options_.extent, mask});
  pattern.window = plan.footprint;
  pattern.scores = plan.result.shape;
  // A search of one window tells whether the score is defined on the template.
  if (!pattern.is_glyph())
    find_template(pattern.pixels, pattern.pixels, {.masks = {mask}, .score = options_.score});
  if (!forms_.contains(pattern.form))
    forms_.emplace(pattern.form, convert(picture_, pattern.form, picture_.type(), 1));
  templates_.push_back(std::move(pattern));
}

Image Search::convert(const Image& pixels, Form form, PixelType type, double gain) const {
  // A template is weighted only where the picture is, so that it equals its copy there.
  const std::optional<Image> weighted = is_transparent_ && has_alpha(pixels)
                                            ? std::optional(premultiply(pixels, white_of(pixels)))
                                            : std::nullopt;
  const Image& source = weighted ? *weighted : pixels;
  if (form == Form::colour) return convert_pixels(source, 3, type, gain);
  // On black alone, a black glyph would not show.
  if (form == Form::with_alpha)
    return convert_pixels(source, (is_grey_ ? 1 : 3) + (is_transparent_ ? 1 : 0), type, gain);
  Image luma = convert_pixels(source, 1, type, gain);
  if (form == Form::luma_thrice) return convert_pixels(luma, 3, type);
  return luma;
}

double Search::products() const {
  double passes = 0;
  for (const Template& pattern : templates_) {
    const int channels = forms_.at(pattern.form).shape().channels;
    passes += pattern.is_glyph() ? channels * channels : channels;
  }
  return passes * kFftProducts;
}

Image Search::scores_of(const Template& pattern, Device device) const {
  const MatchOptions options = {.score = options_.score,
                                .extent = options_.extent,
                                .mask = view_of(pattern.mask),
                                .device = device};
  const Image& image = forms_.at(pattern.form);
  return pattern.is_glyph() ? match_silhouette(image, pattern.pixels, options)
                            : match_template(image, pattern.pixels, options);
}

std::vector<Match> Search::run(Device device, std::optional<Image>* scores) const {
  FindOptions options = options_;
  options.device = device;
  std::vector<ConstView> patterns;
  std::vector<Footprint> windows;
  for (const Template& pattern : templates_) {
    patterns.push_back(pattern.pixels);
    options.masks.push_back(view_of(pattern.mask));
    windows.push_back(pattern.window);
  }
  if (scores != nullptr) {
    const Image& map = scores->emplace(scores_of(templates_.front(), device));
    return pick_matches(windows, [&](int) { return map.to(Device::cpu()); }, options);
  }
  // This way no map has to leave the device.
  if (forms_.size() == 1 && !templates_.front().is_glyph())
    return find_template(forms_.begin()->second, patterns, options);
  return pick_matches(
      windows, [&](int index) { return scores_of(templates_[index], device); }, options);
}

}  // namespace pixkern::cli
