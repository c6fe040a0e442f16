#include "arguments.hpp"

#include <nanobind/stl/string_view.h>

namespace pixkern::python {

std::string shown(nb::handle value) {
  return nb::bytes(nb::str(value).attr("encode")("utf-8", "backslashreplace")).c_str();
}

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

bool flag(std::string_view name, nb::handle value) {
  double result = 0;  // NumPy's bool converts to this, and not to bool.
  if (!nb::try_cast(value, result) || (result != 0 && result != 1))
    fail_type("{}; use True or False", describe(name, value));
  return result == 1;
}

std::string_view text(std::string_view name, nb::handle value) {
  std::string_view result;
  if (!nb::try_cast(value, result)) fail_type("{}; use a string", describe(name, value));
  return result;
}

}  // namespace pixkern::python
