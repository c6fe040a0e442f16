#include "templates.hpp"

#include <nanobind/stl/vector.h>

namespace pixkern::python {
namespace {

constexpr std::string_view kOnePicture =
    "give it as many channels: make both grey, or for RGBA pass t[..., :3] with mask=t[..., 3]. "
    "For several templates, give find_template a list of arrays, such as list(stack)";
constexpr std::string_view kOneChannel = "give it the template's height and width, and one channel";

/// The name of its layout: that of one of the image's pictures, or None for one or two axes.
nb::object layout_of(std::string_view role, nb::handle array, const Layout& image,
                     std::int64_t channels, std::string_view advice) {
  static const nb::handle attribute = PyUnicode_InternFromString("shape");
  const nb::object shape = nb::getattr(array, attribute);
  const std::size_t axes = nb::len(shape);
  if ((axes == 1 || axes == 2) && channels == 1) return nb::none();
  const std::string_view picture = image.name().substr(image.is_batch() ? 1 : 0);
  if (axes == 3 && picture.size() != 3 && nb::cast<std::int64_t>(shape[2]) == 1) return nb::none();
  if (axes != 3 || picture.size() != 3 ||
      nb::cast<std::int64_t>(shape[picture.find('c')]) != channels) {
    fail_value("the {} has the shape {}, and the image {} in the layout '{}'; {}", role,
               shown(nb::tuple(shape)), shown(image.sizes()), image.name(), advice);
  }
  return nb::str(picture.data(), picture.size());
}

nb::object template_layout(std::string_view role, nb::handle pattern, const Layout& image) {
  if (image.channels() > kMaxChannels) {
    fail_value(R"(the image has {} channels, and the limit is {}; a grey stack is layout="nhw")",
               image.channels(), kMaxChannels);
  }
  return layout_of(role, pattern, image, image.channels(), kOnePicture);
}

ConstView outline(nb::handle array, nb::handle layout) {
  const auto sizes = nb::cast<std::vector<std::int64_t>>(array.attr("shape"));
  return {nullptr, PixelType::uint8, Layout(sizes, layout).shape()};
}

}  // namespace

Array borrow_template(Framework framework, nb::handle pattern, const Layout& image,
                      std::string_view role) {
  const nb::object layout = template_layout(role, pattern, image);
  const Framework holder = framework.holder_of(pattern);
  if (!image.is_channels_last()) return Array::borrow(holder, pattern, layout);
  Array as_it_lies = Array::borrow(holder, pattern, layout, Order::any);
  if (as_it_lies.layout.is_channels_last()) return as_it_lies;
  return Array::borrow(holder, holder.move_channels_last(pattern), nb::none());
}

Array borrow_mask(Framework framework, nb::handle mask, const Layout& image,
                  std::string_view role) {
  const nb::object layout = layout_of(role, mask, image, 1, kOneChannel);
  return Array::borrow(framework.holder_of(mask), mask, layout);
}

ConstView outline_template(nb::handle pattern, const Layout& image) {
  return outline(pattern, template_layout("template", pattern, image));
}

ConstView outline_mask(nb::handle mask, const Layout& image) {
  return outline(mask, layout_of("mask", mask, image, 1, kOneChannel));
}

}  // namespace pixkern::python
