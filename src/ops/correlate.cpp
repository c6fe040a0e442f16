#include "ops/correlate.hpp"

#include <cmath>
#include <optional>
#include <string_view>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/view.hpp"

namespace pixkern {
namespace {

std::string_view name_of(Direction direction) {
  return direction == Direction::correlate ? "correlate" : "convolve";
}

Shape output_shape(std::string_view operation, Shape shape, const Kernel& kernel, Extent extent) {
  if (extent == Extent::valid && (kernel.width() > shape.width || kernel.height() > shape.height)) {
    fail(
        "{}: the {}x{} kernel is larger than the {}x{} image, so the valid extent is empty; use "
        "the same or full extent, or a smaller kernel",
        operation, kernel.width(), kernel.height(), shape.width, shape.height);
  }
  const std::int64_t growth = extent == Extent::same ? 0 : extent == Extent::full ? 1 : -1;
  shape.width += growth * (kernel.width() - 1);
  shape.height += growth * (kernel.height() - 1);
  return shape;
}

/// The input coordinate under the first tap of the first output, along one axis.
int origin(Direction direction, Extent extent, int taps, int anchor) {
  if (extent == Extent::valid) return 0;
  if (extent == Extent::full) return 1 - taps;
  return direction == Direction::correlate ? -anchor : anchor + 1 - taps;
}

void check_input(std::string_view operation, const ConstView& input, const FilterOptions& options) {
  check_view(operation, "input", input);
  if (input.type != PixelType::uint8) {
    fail<Error::Kind::pixel_type>("{}: the input has {} pixels; only uint8 can be filtered",
                                  operation, name_of(input.type));
  }
  if (options.fill < 0 || options.fill > 255 || options.fill != std::trunc(options.fill)) {
    fail("{}: the fill {} is not a uint8 value; use a whole number from 0 to 255", operation,
         options.fill);
  }
}

void check_output(std::string_view operation, const ConstView& output, Device device,
                  const Shape& shape, std::optional<PixelType> dtype) {
  check_view(operation, "output", output);
  if (output.device != device) {
    fail("{}: the input is on {} but the output is on {}; move one with to()", operation,
         device.name(), output.device.name());
  }
  if (output.shape != shape) {
    fail("{}: the output is {} but the result is {}; filtered_shape() gives that shape", operation,
         describe(output.shape), describe(shape));
  }
  if (output.type != PixelType::uint8 && output.type != PixelType::int16) {
    fail<Error::Kind::pixel_type>("{}: the output has {} pixels; use uint8 or int16", operation,
                                  name_of(output.type));
  }
  if (dtype && *dtype != output.type) {
    fail<Error::Kind::pixel_type>("{}: dtype is {} but the output has {} pixels; leave dtype out",
                                  operation, name_of(*dtype), name_of(output.type));
  }
}

void filter(Direction direction, const ConstView& input, const View& output, const Kernel& kernel,
            const FilterOptions& options) {
  Correlation job = plan_correlation(direction, input, output, kernel, options);
  const auto snapshot = detach(job.input, output, options.stream);
  const Backend& backend = backend_for(input.device);
  backend.correlate(job, backend.algorithms(job).front());
}

Image filter(Direction direction, const ConstView& input, const Kernel& kernel,
             const FilterOptions& options) {
  check_input(name_of(direction), input, options);
  Image output(options.dtype.value_or(input.type),
               output_shape(name_of(direction), input.shape, kernel, options.extent), input.device,
               options.stream);
  filter(direction, input, output, kernel, options);
  return output;
}

}  // namespace

Correlation plan_correlation(Direction direction, const ConstView& input, const View& output,
                             const Kernel& kernel, const FilterOptions& options) {
  const std::string_view operation = name_of(direction);
  check_input(operation, input, options);
  check_output(operation, output, input.device,
               output_shape(operation, input.shape, kernel, options.extent), options.dtype);
  const AnalysedKernel& analysed = kernel.analysed();
  return {.input = input,
          .output = output,
          .taps = direction == Direction::correlate ? analysed.taps : analysed.flipped_taps,
          .left = origin(direction, options.extent, kernel.width(), analysed.anchor.x),
          .top = origin(direction, options.extent, kernel.height(), analysed.anchor.y),
          .border = options.border,
          .fill = static_cast<std::uint8_t>(options.fill),
          .divisor = analysed.divisor,
          .rounding = options.rounding,
          .stream = options.stream};
}

Image correlate(ConstView input, const Kernel& kernel, const FilterOptions& options) {
  return filter(Direction::correlate, input, kernel, options);
}

void correlate(ConstView input, View output, const Kernel& kernel, const FilterOptions& options) {
  filter(Direction::correlate, input, output, kernel, options);
}

Image convolve(ConstView input, const Kernel& kernel, const FilterOptions& options) {
  return filter(Direction::convolve, input, kernel, options);
}

void convolve(ConstView input, View output, const Kernel& kernel, const FilterOptions& options) {
  filter(Direction::convolve, input, output, kernel, options);
}

Shape filtered_shape(const Shape& input, const Kernel& kernel, Extent extent) {
  check_shape("filter", "input", input);
  return output_shape("filter", input, kernel, extent);
}

}  // namespace pixkern
