// dct_quantize and dequantize_idct.
#include <pixkern/jpeg.hpp>

#include "ops/jpeg/pictures.hpp"
#include "ops/jpeg/tables.hpp"
#include "ops/whole_image.hpp"

namespace pixkern::jpeg {
namespace {

auto call_of(std::string_view operation, const Format& result, const QuantTable& table) {
  check_shape(operation, "result", result.shape);
  return WholeImageCall{operation, result,
                        [steps = steps_of(table)](const Backend& backend, const ConstView& input,
                                                  const View& output, const Stream& stream) {
                          backend.transform_blocks({input, output, steps}, stream);
                        }};
}

std::int64_t blocks_in(std::int64_t pixels) { return divide_up<std::int64_t>(pixels, kBlockSide); }

auto forward_call(const Format& plane, const QuantTable& table) {
  constexpr std::string_view kName = "dct_quantize";
  const auto& [width, height, channels, batch] = plane.shape;
  check_shape(kName, "plane", plane.shape);
  check_bytes(kName, "plane", plane.type);
  if (channels != 1) {
    fail("{}: the plane has {} channels; give it one, such as a jpeg component", kName, channels);
  }
  return call_of(kName,
                 {PixelType::int16, {kBlockArea * blocks_in(width), blocks_in(height), 1, batch}},
                 table);
}

auto inverse_call(const Format& coefficients, const QuantTable& table,
                  std::optional<PlaneSize> size) {
  constexpr std::string_view kName = "dequantize_idct";
  const Shape& shape = coefficients.shape;
  check_shape(kName, "input", shape);
  if (coefficients.type != PixelType::int16) {
    fail<Error::Kind::pixel_type>("{}: the coefficients are {}; convert them to int16", kName,
                                  name_of(coefficients.type));
  }
  if (shape.channels != 1 || shape.width % kBlockArea != 0) {
    fail("{}: the coefficients are {}; give them one channel, and 64 columns for each block", kName,
         describe(shape));
  }
  const PlaneSize whole = {shape.width / kBlockSide, shape.height * kBlockSide};
  const auto [width, height] = size.value_or(whole);
  const auto ends_within = [](std::int64_t side, std::int64_t most) {
    return side <= most && side > most - kBlockSide;
  };
  if (!ends_within(width, whole.width) || !ends_within(height, whole.height)) {
    fail("{}: the result cannot be {} wide and {} high; these blocks make {} to {} by {} to {}",
         kName, width, height, whole.width - 7, whole.width, whole.height - 7, whole.height);
  }
  return call_of(kName, {PixelType::uint8, {width, height, 1, shape.batch}}, table);
}

}  // namespace

Image dct_quantize(ConstView plane, const QuantTable& table, const CallOptions& options) {
  return forward_call(plane.format(), table).run(plane, options);
}

void dct_quantize(ConstView plane, View output, const QuantTable& table,
                  const CallOptions& options) {
  forward_call(plane.format(), table).run(plane, output, options);
}

Plan plan_dct_quantize(const Format& plane, const QuantTable& table, const CallOptions& options) {
  return forward_call(plane, table).plan(plane, options);
}

Image dequantize_idct(ConstView coefficients, const QuantTable& table,
                      const InverseOptions& options) {
  return inverse_call(coefficients.format(), table, options.size)
      .run(coefficients, {options.stream, options.device});
}

void dequantize_idct(ConstView coefficients, View output, const QuantTable& table,
                     const InverseOptions& options) {
  const PlaneSize size = options.size.value_or(PlaneSize{output.shape.width, output.shape.height});
  inverse_call(coefficients.format(), table, size)
      .run(coefficients, output, {options.stream, options.device});
}

Plan plan_dequantize_idct(const Format& coefficients, const QuantTable& table,
                          const InverseOptions& options) {
  return inverse_call(coefficients, table, options.size)
      .plan(coefficients, {options.stream, options.device});
}

}  // namespace pixkern::jpeg
