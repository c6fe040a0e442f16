#include "options.hpp"

namespace pixkern::python {
namespace {

nb::handle& operand_named(Options& options, std::string_view name) {
  if (name == "template") return options.pattern;
  if (name == "mask") return options.mask;
  fail_type(
      "there is no option '{}'; the only ones are score, extent, mask, layout, device and out",
      name);
}

}  // namespace

Options::Options(const nb::dict& keywords, Framework framework) {
  for (const auto [key, value] : keywords) {
    const std::string_view name = text("a keyword", key);
    if (name == "out") {
      out = value;
    } else if (name == "layout") {
      layout = value;
    } else if (name == "guide") {
      guide = value;
    } else if (name == "device") {
      if (!value.is_none()) filter.device = Device::parse(shown(value));
    } else if (framework.family() == Family::matching) {
      operand_named(*this, name) = value;
    } else if (framework.family() != Family::filter) {
      fail_type("there is no option '{}'; the only ones are layout, device and out", name);
    } else if (name == "border") {
      filter.border = choice(name, value, kBorderNames);
    } else if (name == "fill") {
      filter.fill = number(name, value);
    } else if (name == "extent") {
      filter.extent = choice(name, value, kExtentNames);
    } else if (name == "rounding") {
      filter.rounding = choice(name, value, kRoundingNames);
    } else if (name == "dtype") {
      if (!value.is_none()) filter.dtype = framework.pixel_type(value);
    } else if (name == "method") {
      filter.method = choice(name, value, kMethodNames);
    } else {
      fail_type(
          "there is no option '{}'; the shared ones are border, fill, layout, device and out, and "
          "for linear filters extent, rounding, dtype and method",
          name);
    }
  }
}

}  // namespace pixkern::python
