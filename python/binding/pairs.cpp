#include "pairs.hpp"

#include "call.hpp"
#include "gil.hpp"
#include "options.hpp"

namespace pixkern::python {
namespace {

/// One reference for a whole batch may lack the axis of images.
nb::object layout_for(nb::handle reference, nb::handle given, const Layout& moved) {
  const std::string_view name = moved.name();
  const nb::object shape = reference.attr("shape");
  if (given.is_none() || !moved.is_batch() || nb::len(shape) >= name.size())
    return nb::borrow(given);
  return nb::str(name.data() + 1, name.size() - 1);
}

void check_pair(const Array& reference, const Array& moved) {
  if (reference.view.device != moved.view.device) {
    fail_value("the reference is on {} but the moved image is on {}; move one of them",
               reference.view.device.name(), moved.view.device.name());
  }
  if (reference.layout.planes() != moved.layout.planes()) {
    fail_value("the reference has the shape {} and the moved image {}; give them as many planes",
               shown(reference.layout.sizes()), shown(moved.layout.sizes()));
  }
}

}  // namespace

nb::object find_shifts(nb::handle methods, nb::handle moved, nb::handle reference,
                       const nb::dict& keywords) {
  return naming("phase_correlate", [&]() -> nb::object {
    const Framework framework(methods);
    const Options shared(keywords, framework);
    const Array after = Array::borrow(framework, moved, shared.layout);
    const Array before = naming("reference", [&] {
      return Array::borrow(framework, reference,
                           layout_for(reference, shared.layout, after.layout));
    });
    check_pair(before, after);
    const PhaseOptions options = {static_cast<int>(after.layout.planes()),
                                  after.stream_to_wait_for(framework), shared.filter.device};
    nb::list shifts;
    for (const auto [dx, dy, response] :
         without_gil([&] { return phase_correlate(before.view, after.view, options); }))
      shifts.append(nb::make_tuple(dx, dy, response));
    if (after.layout.is_batch()) return shifts;
    return shifts[0];
  });
}

nb::tuple find_difference(nb::handle methods, nb::handle a, nb::handle b, std::string_view name,
                          nb::handle peak, const nb::dict& keywords) {
  return naming(name, [&] {
    const Framework framework(methods);
    const Options shared(keywords, framework);
    const Array first = Array::borrow(framework, a, shared.layout);
    const Array second = Array::borrow(framework, b, shared.layout);
    CompareOptions options = {.stream = first.stream_to_wait_for(framework),
                              .device = shared.filter.device};
    if (!peak.is_none()) options.peak = number("peak", peak);
    const auto [psnr, mean_squared_error, largest_error, differing_samples] =
        without_gil([&] { return compare(first.view, second.view, options); });
    return nb::make_tuple(psnr, mean_squared_error, largest_error, differing_samples);
  });
}

}  // namespace pixkern::python
