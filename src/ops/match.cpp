#include "ops/match.hpp"

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/view.hpp"
#include "ops/checks.hpp"
#include "ops/offload.hpp"

namespace pixkern {
namespace {

constexpr std::string_view kName = "match_template";
constexpr std::string_view kRole = "template";

/// Its taps take 8 bytes each.
constexpr std::int64_t kMaxTemplateSamples = 1 << 30;

void check_pattern(std::string_view operation, std::string_view role, const Shape& image,
                   const Format& pattern, const MatchOptions& options) {
  const Shape& shape = pattern.shape;
  check_real(operation, role, pattern.type);
  check_shape(operation, role, shape);
  if (shape.batch != options.planes && options.planes == 1) {
    fail("{}: the {} is a batch ({}); give one picture, or a list of them to find_template",
         operation, role, describe(shape));
  }
  if (shape.channels != image.channels || shape.batch != options.planes) {
    fail("{}: the image has {} channels but the {} has {}; convert one of them", operation,
         image.channels * options.planes, role, shape.channels * shape.batch);
  }
  if (shape.samples() > kMaxTemplateSamples) {
    fail("{}: the {} is too large ({}); the limit is 2^30 samples", operation, role,
         describe(shape));
  }
  if (options.extent == Extent::valid &&
      (shape.width > image.width || shape.height > image.height)) {
    fail(
        "{}: the {} is {}x{}, and does not fit in the {}x{} image; swap them, or use the same or "
        "full extent",
        operation, role, shape.width, shape.height, image.width, image.height);
  }
  if (!options.mask) return;
  check_real(operation, "mask", options.mask->type);
  if (options.mask->shape != Shape{shape.width, shape.height}) {
    fail("{}: the mask is {} but the {} is {}x{}; give it that size, and one channel", operation,
         describe(options.mask->shape), role, shape.width, shape.height);
  }
}

void offload_matching(const Matching& job, Device device) {
  offload({{&job.input, 1}, job.output, job.footprint(), Border::constant}, device,
          [&](const Portion& portion) {
            Matching part = job;
            part.input = portion.inputs.front();
            part.output = portion.output;
            part.top = portion.top;
            backend_for(device).match(part, portion.stream);
          });
}

}  // namespace

Matching plan_matching(std::string_view operation, std::string_view role, const ConstView& image,
                       const ConstView& pattern, const MatchOptions& options) {
  check_real(operation, "image", image.type);
  check_planes(operation, "image", image.shape, options.planes);
  check_pattern(operation, role, image.shape, pattern.format(), options);
  const Extent extent = options.extent;
  const auto origin = [&](std::int64_t side) {
    return static_cast<int>(extent == Extent::valid  ? 0
                            : extent == Extent::same ? -(side / 2)
                                                     : 1 - side);
  };
  const std::int64_t growth = extent == Extent::same ? 0 : extent == Extent::full ? 1 : -1;
  const Shape scores = {image.shape.width + growth * (pattern.shape.width - 1),
                        image.shape.height + growth * (pattern.shape.height - 1), 1,
                        image.shape.batch / options.planes};
  check_shape(operation, "map of scores", scores);
  return {.input = image,
          .output = {nullptr, PixelType::float32, scores, image.device},
          .pattern = pattern,
          .mask = options.mask,
          .score = options.score,
          .left = origin(pattern.shape.width),
          .top = origin(pattern.shape.height)};
}

void fetch_operands(std::string_view operation, std::string_view role, Matching& job,
                    const Stream& stream, std::vector<Image>& copies) {
  const auto fetch = [&](std::string_view name, ConstView& view) {
    check_view(operation, name, view);
    if (view.device == job.input.device || view.device == Device::cpu()) return;
    if (job.input.device != Device::cpu()) {
      fail("{}: the image is on {} but the {} is on {}; move one of them", operation,
           job.input.device.name(), name, view.device.name());
    }
    view = copies.emplace_back(view, Device::cpu(), stream);
  };
  fetch(role, job.pattern);
  if (job.mask) fetch("mask", *job.mask);
}

void match_template(ConstView image, View output, ConstView pattern, const MatchOptions& options) {
  check_view(kName, "image", image);
  check_travel(kName, image.device, options.device);
  Matching job = plan_matching(kName, kRole, image, pattern, options);
  check_output(kName, output, image.device, job.output.shape);
  if (output.type != PixelType::float32) {
    fail<Error::Kind::pixel_type>(
        "match_template: the output has {} pixels but scores are float32; give it that type",
        name_of(output.type));
  }
  job.output = output;
  std::vector<Image> copies;
  fetch_operands(kName, kRole, job, options.stream, copies);
  const auto image_snapshot = detach(job.input, output, options.stream);
  const auto pattern_snapshot = detach(job.pattern, output, options.stream);
  const auto mask_snapshot = job.mask ? detach(*job.mask, output, options.stream) : std::nullopt;
  if (options.device && *options.device != image.device) {
    offload_matching(job, *options.device);
  } else {
    backend_for(image.device).match(job, options.stream);
  }
}

Image match_template(ConstView image, ConstView pattern, const MatchOptions& options) {
  const Shape scores = plan_matching(kName, kRole, image, pattern, options).output.shape;
  Image output(PixelType::float32, scores, image.device, options.stream);
  match_template(image, output, pattern, options);
  return output;
}

Plan plan_match_template(const Format& image, ConstView pattern, const MatchOptions& options) {
  const Matching job =
      plan_matching(kName, kRole, {nullptr, image.type, image.shape}, pattern, options);
  return {job.output.format(), job.footprint(),
          [image, pattern, options](ConstView pixels, View output) {
            check_planned(kName, image, pixels.format());
            match_template(pixels, output, pattern, options);
          }};
}

}  // namespace pixkern
