#include "jpeg.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>

#include "call.hpp"
#include "gil.hpp"
#include "options.hpp"

namespace pixkern::python {
namespace {

using jpeg::QuantTable;

/// A number, a list of them, or a tuple of two tables.
jpeg::Quality quality_of(nb::handle value) {
  if (nb::isinstance<nb::tuple>(value))
    return {nb::cast<const QuantTable&>(value[0]), nb::cast<const QuantTable&>(value[1])};
  if (!nb::isinstance<nb::list>(value)) return whole_number("quality", value);
  std::vector<int> levels;
  for (const nb::handle level : value) levels.push_back(whole_number("quality", level));
  return levels;
}

int planes_of(const Layout& layout) {
  if (layout.planes() <= kMaxChannels) return static_cast<int>(layout.planes());
  fail_value(
      R"(the image has {} channels; give it grey or RGB, or pass layout="nhw" for a grey stack)",
      layout.planes());
}

jpeg::ColourOptions colour_options(const Request& request) {
  return {choice("subsampling", request.arguments[1], kSubsamplingNames), planes_of(request.layout),
          request.options.stream, request.options.device};
}

/// As bytes objects, each copied once: by the library, which takes several threads for a large one.
nb::list encode_to_bytes(const ConstView& images, const jpeg::EncodeOptions& options) {
  nb::list files;
  const auto keep = [&files](const std::uint8_t* file, std::size_t size) {
    void* memory = nullptr;
    with_gil([&] {
      const auto bytes =
          nb::steal(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
      if (!bytes.is_valid()) throw nb::python_error();
      files.append(bytes);
      memory = PyBytes_AsString(bytes.ptr());
    });
    // A view has a limit on its width.
    constexpr std::size_t kMostAtOnce = 1 << 27;
    for (std::size_t done = 0; done < size; done += kMostAtOnce) {
      const Shape shape = {static_cast<std::int64_t>(std::min(size - done, kMostAtOnce)), 1};
      copy({file + done, PixelType::uint8, shape},
           {static_cast<std::uint8_t*>(memory) + done, PixelType::uint8, shape});
    }
  };
  without_gil([&] { jpeg::encode_each(images, keep, options); });
  return files;
}

/// Gives the files' sizes.
nb::list encode_to_buffer(const ConstView& images, nb::handle out,
                          const jpeg::EncodeOptions& options) {
  const auto buffer = nb::cast<nb::ndarray<std::uint8_t, nb::ndim<1>, nb::c_contig>>(out, false);
  nb::list sizes;
  for (const std::size_t size : without_gil(
           [&] { return jpeg::encode_into(images, {buffer.data(), buffer.size()}, options); }))
    sizes.append(size);
  return sizes;
}

nb::tuple encode(nb::handle methods, nb::handle image, const nb::tuple& arguments,
                 const nb::dict& keywords) {
  return naming("encode", [&] {
    const Framework framework(methods);
    const Options shared(keywords, framework);
    const Array input = Array::borrow(framework, image, shared.layout, Order::any);
    jpeg::EncodeOptions options = encode_options(arguments);
    options.planes = planes_of(input.layout);
    options.stream = input.stream_to_wait_for(framework);
    options.device = shared.filter.device;
    return nb::make_tuple(shared.out.is_none() ? encode_to_bytes(input.view, options)
                                               : encode_to_buffer(input.view, shared.out, options),
                          input.layout.is_batch());
  });
}

}  // namespace

jpeg::EncodeOptions encode_options(const nb::tuple& arguments) {
  return {quality_of(arguments[0]), choice("subsampling", arguments[1], kSubsamplingNames),
          flag("optimize", arguments[2]), whole_number("restart_interval", arguments[3])};
}

Plan plan_dct_quantize(const Request& request) {
  return jpeg::plan_dct_quantize(
      request.format(), nb::cast<const QuantTable&>(request.arguments[0]), request.call_options());
}

Plan plan_dequantize_idct(const Request& request) {
  jpeg::InverseOptions options = {.stream = request.options.stream,
                                  .device = request.options.device};
  if (const nb::handle shape = request.arguments[1]; !shape.is_none())
    options.size = {whole_number("shape", shape[1]), whole_number("shape", shape[0])};
  return jpeg::plan_dequantize_idct(request.format(),
                                    nb::cast<const QuantTable&>(request.arguments[0]), options);
}

Plan plan_component(const Request& request) {
  return jpeg::plan_component(request.format(),
                              choice("which", request.arguments[0], kComponentNames),
                              colour_options(request));
}

Plan plan_roundtrip(const Request& request) {
  return jpeg::plan_roundtrip(request.format(), quality_of(request.arguments[0]),
                              colour_options(request));
}

void bind_jpeg(nb::module_& module) {
  const auto construct = [](QuantTable* self, const jpeg::Block<int>& values, nb::handle order) {
    new (self) QuantTable(
        values, naming("QuantTable", [&] { return choice("order", order, kOrderNames); }));
  };
  nb::class_<QuantTable>(module, "QuantTable")
      .def("__init__", construct, nb::arg(), nb::arg().none())
      .def("_natural", &QuantTable::natural)
      .def("_reciprocal", &QuantTable::reciprocal);
  const auto scaled = [](nb::handle quality, nb::handle chroma,
                         const std::optional<QuantTable>& base) {
    return naming("quant_table", [&] {
      return jpeg::quant_table(whole_number("quality", quality), {flag("chroma", chroma), base})
          .natural();
    });
  };
  module.def("quant_table", scaled, nb::arg().none(), nb::arg().none(), nb::arg().none());
  module.def("encode", encode);
  module.attr("ZIGZAG") = jpeg::kZigzag;
}

}  // namespace pixkern::python
