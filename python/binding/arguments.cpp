#include "arguments.hpp"

#include <nanobind/stl/string_view.h>

namespace pixkern::python {
namespace {

PixelType pixel_type(nb::handle dtype, nb::handle framework) {
  const nb::object spelled = framework.attr("dtype_name")(dtype);
  for (const auto& [name, type] : kPixelTypeNames) {
    if (name == text("dtype", spelled)) return type;
  }
  fail_type("{}; use one of {}", describe("dtype", spelled), listed(kPixelTypeNames));
}

}  // namespace

std::string shown(nb::handle value) { return nb::str(value).c_str(); }

std::string describe(std::string_view name, nb::handle value) {
  return fmt::format("{} is {}", name, shown(nb::module_::import_("reprlib").attr("repr")(value)));
}

double number(std::string_view name, nb::handle value) {
  double result = 0;
  if (!nb::try_cast(value, result)) fail_type("{}; use a number", describe(name, value));
  return result;
}

int whole_number(std::string_view name, nb::handle value) {
  if (PyIndex_Check(value.ptr()) == 0) fail_type("{}; use a whole number", describe(name, value));
  int result = 0;
  if (!nb::try_cast(value, result)) fail_value("{}, which is out of range", describe(name, value));
  return result;
}

std::string_view text(std::string_view name, nb::handle value) {
  std::string_view result;
  if (!nb::try_cast(value, result)) fail_type("{}; use a string", describe(name, value));
  return result;
}

Options::Options(const nb::dict& keywords, nb::handle framework) {
  for (const auto [key, value] : keywords) {
    const std::string_view name = text("a keyword", key);
    if (name == "out") {
      out = value;
    } else if (name == "layout") {
      layout = value;
    } else if (name == "border") {
      filter.border = choice(name, value, kBorderNames);
    } else if (name == "fill") {
      filter.fill = number(name, value);
    } else if (name == "extent") {
      filter.extent = choice(name, value, kExtentNames);
    } else if (name == "rounding") {
      filter.rounding = choice(name, value, kRoundingNames);
    } else if (name == "dtype") {
      if (!value.is_none()) filter.dtype = pixel_type(value, framework);
    } else if (name == "device") {
      if (!value.is_none()) filter.device = Device::parse(shown(value));
    } else {
      fail_type(
          "there is no option '{}'; the shared ones are border, fill, extent, rounding, dtype, "
          "layout, device and out",
          name);
    }
  }
}

}  // namespace pixkern::python
