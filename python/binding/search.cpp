#include "search.hpp"

#include "gil.hpp"
#include "templates.hpp"

namespace pixkern::python {
namespace {

FindOptions find_options(const nb::tuple& arguments) {
  FindOptions options = {.count = FindOptions::kAll,
                         .each = flag("each", arguments[3]),
                         .score = choice("score", arguments[4], kScoreNames),
                         .extent = choice("extent", arguments[5], kExtentNames)};
  if (const nb::handle count = arguments[0]; !count.is_none())
    options.count = whole_number("count", count);
  if (const nb::handle threshold = arguments[1]; !threshold.is_none())
    options.threshold = number("threshold", threshold);
  if (const nb::handle distance = arguments[2]; !distance.is_none())
    options.min_distance = number("min_distance", distance);
  if (const nb::handle device = arguments[7]; !device.is_none())
    options.device = Device::parse(shown(device));
  return options;
}

std::string role_of(std::string_view noun, std::size_t index, const nb::list& all) {
  return all.size() == 1 ? std::string(noun) : fmt::format("{} at index {}", noun, index);
}

/// This skips a named tuple's own constructor, which is Python code and takes twice as long.
nb::object to_python(const Match& match, nb::handle type) {
  static const auto make = reinterpret_cast<newfunc>(PyType_GetSlot(&PyTuple_Type, Py_tp_new));
  const nb::tuple fields = nb::make_tuple(match.x, match.y, match.left, match.top, match.width,
                                          match.height, match.score, match.template_index);
  const nb::handle result =
      make(reinterpret_cast<PyTypeObject*>(type.ptr()), nb::make_tuple(fields).ptr(), nullptr);
  if (!result.is_valid()) throw nb::python_error();
  return nb::steal(result);
}

nb::object to_python(const std::vector<Match>& matches, const Layout& image, nb::handle type) {
  nb::list pictures;
  auto next = matches.begin();
  for (std::int64_t picture = 0; picture * image.planes() < image.shape().batch; ++picture) {
    nb::list found;
    for (; next != matches.end() && next->picture == picture; ++next)
      found.append(to_python(*next, type));
    if (!image.is_batch()) return found;
    pictures.append(found);
  }
  return pictures;
}

}  // namespace

nb::object find_matches(nb::handle methods, nb::handle image, const nb::list& templates,
                        const nb::list& masks, const nb::tuple& arguments, nb::handle match_type) {
  return naming("find_template", [&] {
    const Framework framework(methods, Family::matching);
    FindOptions options = find_options(arguments);
    const Array input = Array::borrow(framework, image, arguments[6], Order::any);
    options.planes = static_cast<int>(input.layout.planes());

    std::vector<Array> held;
    held.reserve(templates.size() + masks.size());
    std::vector<ConstView> patterns;
    for (const nb::handle pattern : templates) {
      const std::string role = role_of("template", patterns.size(), templates);
      held.push_back(borrow_template(framework, pattern, input.layout, role));
      patterns.emplace_back(held.back().view);
    }
    nb::handle latest;  // One mask for all is borrowed once.
    for (const nb::handle mask : masks) {
      const std::string role = role_of("mask", options.masks.size(), masks);
      auto& view = options.masks.emplace_back();
      if (mask.is_none()) continue;
      if (!mask.is(latest)) held.push_back(borrow_mask(framework, mask, input.layout, role));
      latest = mask;
      view = held.back().view;
    }
    options.stream = input.stream_to_wait_for(framework);

    const auto matches = without_gil([&] { return find_template(input.view, patterns, options); });
    return to_python(matches, input.layout, match_type);
  });
}

}  // namespace pixkern::python
