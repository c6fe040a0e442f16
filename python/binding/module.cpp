// pixkern._core. The package's Python files give it its signatures and documentation.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "call.hpp"
#include "files.hpp"
#include "gil.hpp"
#include "jpeg.hpp"
#include "operations.hpp"
#include "pairs.hpp"
#include "search.hpp"

namespace pixkern::python {
namespace {

PyObject* exception_for(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::argument:
      return PyExc_ValueError;
    case Error::Kind::pixel_type:
      return PyExc_TypeError;
    case Error::Kind::memory:
      return PyExc_MemoryError;
    case Error::Kind::file:
      return PyExc_OSError;
    case Error::Kind::device:
      break;
  }
  return PyExc_RuntimeError;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // The message may hold a file name, which need not be UTF-8.
    nb::object details = nb::steal(PyUnicode_DecodeUTF8(
        error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "backslashreplace"));
    // With a number, OSError becomes FileNotFoundError and the like.
    if (error.code()) details = nb::make_tuple(error.code().value(), details);
    PyErr_SetObject(exception_for(error.kind()), details.ptr());
  }
}

KernelOptions kernel_options(nb::handle scale, nb::handle anchor) {
  return naming("Kernel", [&] {
    KernelOptions options;
    constexpr Named<Scale> kScaleNames[] = {{"sum", Scale::sum()}};
    options.scale = nb::isinstance<nb::str>(scale) ? choice("scale", scale, kScaleNames)
                                                   : number("scale", scale);
    if (!anchor.is_none())
      options.anchor = {whole_number("anchor", anchor[0]), whole_number("anchor", anchor[1])};
    return options;
  });
}

using Table = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

void bind_kernel(nb::module_& module) {
  const auto dense = [](Kernel* self, const Table& taps, nb::handle scale, nb::handle anchor) {
    new (self) Kernel(taps.data(), static_cast<int>(taps.shape(1)), static_cast<int>(taps.shape(0)),
                      kernel_options(scale, anchor));
  };
  const auto separable = [](Kernel* self, const std::vector<double>& row,
                            const std::vector<double>& column, nb::handle scale,
                            nb::handle anchor) {
    new (self) Kernel(Kernel::separable(row, column, kernel_options(scale, anchor)));
  };
  const auto anchor = [](const Kernel& kernel) {
    return std::pair(kernel.anchor().x, kernel.anchor().y);
  };
  nb::class_<Kernel>(module, "Kernel")
      .def("__init__", dense, nb::arg(), nb::arg().none(), nb::arg().none())
      .def("__init__", separable, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none())
      .def_prop_ro("width", &Kernel::width, "The taps in a row.")
      .def_prop_ro("height", &Kernel::height, "The taps in a column.")
      .def_prop_ro("anchor", anchor, "The tap on the output pixel, as (x, y).")
      .def_prop_ro("scale", &Kernel::scale, "What each sum is divided by.")
      .def_prop_ro("gain", &Kernel::gain, "The factor by which it multiplies a flat image.")
      .def_prop_ro("is_separable", &Kernel::is_separable,
                   "Whether the taps are the product of a row and a column.")
      .def_prop_ro("is_exact", &Kernel::is_exact,
                   "Whether the taps and the scale are whole, and filter integer pixels exactly.");
  module.attr("MAX_TAPS") = Kernel::kMaxArea;
}

void bind_operations(nb::module_& module) {
  nb::enum_<Family>(module, "Family")
      .value("filter", Family::filter)
      .value("transform", Family::transform)
      .value("rearrangement", Family::rearrangement)
      .value("matching", Family::matching);
  module.def("family_of", [](std::string_view name) { return Operation::named(name).family; });
  module.def("run", run);
  module.def("phase_correlate", find_shifts);
  module.def("compare", find_difference, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg());
  module.def("find_template", find_matches);
  nb::class_<Outline>(module, "Outline")
      .def(nb::init<std::string_view, nb::handle, const std::vector<std::int64_t>&, nb::handle,
                    const nb::tuple&, const nb::dict&>())
      .def_ro("layout", &Outline::layout)
      .def_ro("shape", &Outline::shape)
      .def_ro("dtype", &Outline::type)
      .def_ro("reach_x", &Outline::reach_x)
      .def_ro("reach_y", &Outline::reach_y);
  module.def("has_uniform_alpha", [](nb::handle framework, nb::handle image, double value) {
    const Array input = naming("has_uniform_alpha", [&] {
      return Array::borrow(Framework(framework), image, nb::none());
    });
    return without_gil([&] { return has_uniform_alpha(input.view, value); });
  });
  module.attr("MAX_CHANNELS") = kMaxChannels;
  nb::list pixel_types;
  for (const auto& [name, type] : kPixelTypeNames) pixel_types.append(name);
  module.attr("PIXEL_TYPES") = nb::tuple(pixel_types);
}

void bind_devices(nb::module_& module) {
  module.def("devices", [] {
    nb::list all;
    for (const auto& [device, description, memory_bytes] : devices())
      all.append(nb::make_tuple(device.name(), description, memory_bytes));
    return all;
  });
  module.def("set_thread_limit", set_thread_limit);
  module.def("thread_limit", thread_limit);
  module.def("cache_usage", [](const nb::str& name) {
    const Device device = Device::parse(shown(name));
    const auto [entries, bytes] = without_gil([device] { return cache_usage(device); });
    return std::pair(entries, bytes);
  });
  module.def("release_caches", [] { without_gil(release_caches); });
}

}  // namespace
}  // namespace pixkern::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  namespace python = pixkern::python;
  // Programs may keep a Kernel until they exit.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(python::translate);
  python::bind_kernel(module);
  python::bind_operations(module);
  python::bind_devices(module);
  python::bind_files(module);
  python::bind_jpeg(module);
  module.attr("__version__") = PIXKERN_VERSION;
}
