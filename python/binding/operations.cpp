#include "operations.hpp"

#include <stdexcept>
#include <vector>

#include "jpeg.hpp"

namespace pixkern::python {
namespace {

/// One value, or a list with one for each image. Each plane takes its image's.
Sigma per_image(std::string_view name, nb::handle value, const Layout& layout) {
  if (!nb::isinstance<nb::list>(value)) return number(name, value);
  const std::int64_t count = std::ssize(nb::borrow<nb::list>(value));
  if (count == 1) return number(name, value[0]);
  if (count * layout.planes() != layout.shape().batch) {
    fail_value(
        "{} has {} values for the shape {}; give one, or one for each image of a batch. The "
        "columns take sigma_y",
        name, count, shown(layout.sizes()));
  }
  std::vector<double> values;
  for (const nb::handle each : value)
    values.insert(values.end(), layout.planes(), number(name, each));
  return values;
}

Plan correlate(const Request& request) {
  return plan_correlate(request.format(), nb::cast<const Kernel&>(request.arguments[0]),
                        request.options);
}

Plan convolve(const Request& request) {
  return plan_convolve(request.format(), nb::cast<const Kernel&>(request.arguments[0]),
                       request.options);
}

Plan gaussian_blur(const Request& request) {
  GaussianOptions options = GaussianOptions::with(request.options);
  if (const nb::handle sigma_y = request.arguments[1]; !sigma_y.is_none())
    options.sigma_y = per_image("sigma_y", sigma_y, request.layout);
  if (const nb::handle radius = request.arguments[2]; !radius.is_none())
    options.radius = whole_number("radius", radius);
  return plan_gaussian_blur(request.format(),
                            per_image("sigma", request.arguments[0], request.layout), options);
}

Plan box_blur(const Request& request) {
  const BoxSize size = {whole_number("size", request.arguments[0]),
                        whole_number("size", request.arguments[1])};
  return plan_box_blur(request.format(), size, request.options);
}

Plan sobel(const Request& request) {
  return plan_sobel(request.format(), choice("axis", request.arguments[0], kAxisNames),
                    request.options);
}

Plan shift(const Request& request) {
  return plan_shift(request.format(), number("dx", request.arguments[0]),
                    number("dy", request.arguments[1]), request.options);
}

ConstView checked_guide(const Guide& guide, const Layout& image) {
  if (!guide.layout.has_pixels_of(image) || guide.layout.channels() > kMaxChannels ||
      image.channels() > kMaxChannels) {
    fail_value(
        "the guide has the shape {} and the image {}; give them one batch, height and width, "
        "and up to {} channels each",
        shown(guide.layout.sizes()), shown(image.sizes()), kMaxChannels);
  }
  return guide.view;
}

Plan bilateral(const Request& request) {
  const auto& [border, fill, extent, rounding, dtype, method, stream, device] = request.options;
  if (extent != Extent::same || rounding != Rounding::nearest || method != Method::automatic)
    fail_type("there is no extent, rounding or method to choose; leave it out");
  if (const PixelType wanted = dtype.value_or(request.type); wanted != request.type) {
    fail_type("the result is {}, as the image is; convert the image to {} first",
              name_of(request.type), name_of(wanted));
  }
  const nb::tuple& arguments = request.arguments;
  BilateralOptions options = {.window = choice("window", arguments[3], kWindowNames),
                              .distance = choice("distance", arguments[4], kDistanceNames),
                              .fill_missing = flag("fill_missing", arguments[6]),
                              .border = border,
                              .fill = fill,
                              .stream = stream,
                              .device = device};
  if (const nb::handle radius = arguments[2]; !radius.is_none())
    options.radius = whole_number("radius", radius);
  if (const nb::handle missing = arguments[5]; !missing.is_none())
    options.missing = number("missing", missing);
  const std::optional<Guide>& guide = request.operands.guide;
  if (guide) {
    options.guide = checked_guide(*guide, request.layout);
    options.guide_planes = static_cast<int>(guide->layout.planes());
  }
  if (guide || options.distance != Distance::channelwise) {
    if (request.layout.planes() > kMaxChannels) {
      fail_value(
          R"(the image has {} channels, and a distance takes up to {}; pass distance="channelwise")",
          request.layout.planes(), kMaxChannels);
    }
    options.planes = static_cast<int>(request.layout.planes());
  }
  return plan_bilateral(request.format(), number("sigma_space", arguments[0]),
                        number("sigma_range", arguments[1]), options);
}

Plan match_template(const Request& request) {
  const auto& [guide, pattern, mask] = request.operands;
  if (!pattern) throw std::logic_error("pixkern: there is no template");
  return plan_match_template(request.format(), *pattern,
                             {.score = choice("score", request.arguments[0], kScoreNames),
                              .extent = choice("extent", request.arguments[1], kExtentNames),
                              .mask = mask,
                              .planes = static_cast<int>(request.layout.planes()),
                              .stream = request.options.stream,
                              .device = request.options.device});
}

/// The plan of a function that keeps the shape and allocates its result.
Plan pixelwise(const Request& request, const auto& function) {
  const Shape& shape = request.layout.shape();
  // One pixel has the arguments checked, and shows the result's type.
  const std::int32_t zeros[4] = {};
  const PixelType type = function(ConstView(zeros, request.type, {1, 1, shape.channels})).type();
  return {{type, shape}, {}, [function](ConstView input, View output) {
            copy(function(input), output);
          }};
}

Plan premultiply(const Request& request) {
  const double unit = number("unit", request.arguments[0]);
  return pixelwise(request, [unit](ConstView image) { return pixkern::premultiply(image, unit); });
}

Plan unpremultiply(const Request& request) {
  const double unit = number("unit", request.arguments[0]);
  return pixelwise(request, [unit, options = request.options](ConstView image) {
    return pixkern::unpremultiply(image, unit, options.dtype.value_or(PixelType::float32),
                                  options.rounding);
  });
}

/// For an operation with no arguments of its own.
template <Plan (*kPlan)(const Format&, const CallOptions&)>
Plan plain(const Request& request) {
  return kPlan(request.format(), request.call_options());
}

Plan irfft2(const Request& request) {
  return plan_irfft2(request.format(), whole_number("width", request.arguments[0]),
                     request.call_options());
}

Plan repeat(const Request& request) {
  return plan_repeat(request.format(), whole_number("x", request.arguments[0]),
                     whole_number("y", request.arguments[1]), request.call_options());
}

constexpr Operation kOperations[] = {
    {"correlate", correlate},
    {"convolve", convolve},
    {"gaussian_blur", gaussian_blur},
    {"box_blur", box_blur},
    {"sobel", sobel},
    {"shift", shift},
    {"bilateral", bilateral},
    {"match_template", match_template, Family::matching, Channels::dropped},
    {"premultiply", premultiply},
    {"unpremultiply", unpremultiply},
    {"fft2", plain<plan_fft2>, Family::transform},
    {"ifft2", plain<plan_ifft2>, Family::transform},
    {"rfft2", plain<plan_rfft2>, Family::transform},
    {"irfft2", irfft2, Family::transform},
    {"log_spectrum", plain<plan_log_spectrum>, Family::transform},
    {"fftshift", plain<plan_fftshift>, Family::rearrangement},
    {"ifftshift", plain<plan_ifftshift>, Family::rearrangement},
    {"repeat", repeat, Family::rearrangement},
    {"dct_quantize", plan_dct_quantize, Family::transform, Channels::apart},
    {"dequantize_idct", plan_dequantize_idct, Family::transform, Channels::apart},
    {"component", plan_component, Family::transform, Channels::dropped},
    {"roundtrip", plan_roundtrip, Family::transform}};

}  // namespace

const Operation& Operation::named(std::string_view name) {
  for (const Operation& operation : kOperations) {
    if (operation.name == name) return operation;
  }
  throw std::logic_error("pixkern: an unknown operation");
}

Plan Operation::plan(const Request& request) const {
  if (request.operands.guide && name != "bilateral") fail_type("only bilateral takes a guide");
  return planner(request);
}

Layout Operation::result_layout(const Layout& image, const Plan& planned) const {
  const Shape& shape = planned.result.shape;
  return channels == Channels::dropped ? image.without_channels(shape) : image.resized(shape);
}

}  // namespace pixkern::python
