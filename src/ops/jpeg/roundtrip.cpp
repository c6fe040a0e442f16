// Pictures to their components, and back. Upsampling needs the neighbours of each block, so the
// components lie in memory between the two halves; coefficients never do.
#include <pixkern/jpeg.hpp>

#include <utility>

#include "ops/jpeg/pictures.hpp"
#include "ops/jpeg/tables.hpp"
#include "ops/whole_image.hpp"

namespace pixkern::jpeg {
namespace {

/// Of a component of `count` such pictures.
Shape shape_of(int component, const Shape& pixels, Sampling sampling, std::int64_t count) {
  const auto side = [=](std::int64_t length, std::int64_t factor) {
    return kBlockSide * divide_up(length, kBlockSide * (component == 0 ? 1 : factor));
  };
  return {side(pixels.width, sampling.across), side(pixels.height, sampling.down), 1, count};
}

/// Pictures' components, in scratch memory.
struct Components {
  Components(const Backend& backend, const Pictures& pictures, const Stream& stream) {
    std::int64_t bytes = 0;
    for (int i = 0; i < pictures.sampling.components; ++i) {
      const Shape shape = shape_of(i, pictures.view.shape, pictures.sampling, pictures.count());
      planes.emplace_back(nullptr, PixelType::uint8, shape, pictures.view.device);
      bytes += shape.samples();
    }
    memory = backend.allocate(bytes, stream);
    for (auto* next = static_cast<std::uint8_t*>(memory.get()); View& plane : planes)
      plane.data = std::exchange(next, next + plane.shape.samples());
    backend.split_components({pictures, planes}, stream);
  }

  std::vector<View> planes;
  std::shared_ptr<void> memory;
};

void run(const Backend& backend, const Pictures& pictures, const View& output,
         const Stream& stream) {
  const int planes = pictures.planes;
  if (planes * output.shape.channels == 1) {
    backend.split_components({pictures, {output}}, stream);
    return;
  }
  // Few enough for their components to stay in the cache.
  constexpr std::int64_t kPixelsAtOnce = 1 << 24;
  const std::int64_t each = shape_of(0, output.shape, pictures.sampling, 1).samples();
  const std::int64_t most = std::max<std::int64_t>(kPixelsAtOnce / each, 1);
  for (std::int64_t first = 0; first < pictures.count(); first += most) {
    const std::int64_t count = std::min(most, pictures.count() - first);
    const Components components(backend, pictures.some(first, count), stream);
    backend.merge_components(
        {components.planes, pictures.sampling, output.images(first * planes, count * planes)},
        stream);
  }
}

auto call_of(const Format& format, const Quality& quality, const ColourOptions& options) {
  constexpr std::string_view kName = "roundtrip";
  const int planes = options.planes;
  const Sampling sampling = sampling_of(kName, format, planes, options.subsampling);
  return WholeImageCall{
      kName, format,
      [=, quantisation = quantisation_of(kName, quality, format.shape.batch / planes)](
          const Backend& backend, const ConstView& input, const View& output,
          const Stream& stream) {
        run(backend, {input, planes, sampling, quantisation}, output, stream);
      }};
}

auto call_of(const Format& format, Component which, const ColourOptions& options) {
  constexpr std::string_view kName = "component";
  const int planes = options.planes;
  const Sampling sampling = sampling_of(kName, format, planes, options.subsampling);
  const auto index = static_cast<int>(which);
  if (index >= sampling.components) fail("component: a grey picture has no chroma; ask for y");
  return WholeImageCall{
      kName,
      Format{PixelType::uint8,
             shape_of(index, format.shape, sampling, format.shape.batch / planes)},
      [=](const Backend& backend, const ConstView& input, const View& output,
          const Stream& stream) {
        const Components components(backend, {input, planes, sampling, {}}, stream);
        backend.copy(components.planes[index], output, stream);
      }};
}

}  // namespace

Image component(ConstView image, Component which, const ColourOptions& options) {
  return call_of(image.format(), which, options).run(image, {options.stream, options.device});
}

void component(ConstView image, View output, Component which, const ColourOptions& options) {
  call_of(image.format(), which, options).run(image, output, {options.stream, options.device});
}

Plan plan_component(const Format& image, Component which, const ColourOptions& options) {
  return call_of(image, which, options).plan(image, {options.stream, options.device});
}

Image roundtrip(ConstView image, const Quality& quality, const ColourOptions& options) {
  return call_of(image.format(), quality, options).run(image, {options.stream, options.device});
}

void roundtrip(ConstView image, View output, const Quality& quality, const ColourOptions& options) {
  call_of(image.format(), quality, options).run(image, output, {options.stream, options.device});
}

Plan plan_roundtrip(const Format& image, const Quality& quality, const ColourOptions& options) {
  return call_of(image, quality, options).plan(image, {options.stream, options.device});
}

}  // namespace pixkern::jpeg
