#include "call.hpp"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "gil.hpp"
#include "operations.hpp"
#include "options.hpp"
#include "templates.hpp"

namespace pixkern::python {
namespace {

Array make_array(Framework framework, nb::handle like, const Layout& layout, PixelType type) {
  nb::object object = framework.empty(like, layout, type);
  // It is new, so it needs none of the slower check that it may be written to.
  auto tensor = framework.borrow(object, Tensor::Access::read);
  const auto view = tensor ? tensor->view(layout) : std::nullopt;
  if (!tensor || !view) throw std::logic_error("pixkern: a new array is not packed");
  return {std::move(object), *std::move(tensor), layout, *view};
}

std::optional<Array> try_borrow(Framework framework, nb::object image, nb::handle layout_name,
                                Order order) {
  auto tensor = framework.borrow(image, Tensor::Access::read);
  if (!tensor) return std::nullopt;
  const Layout layout(tensor->sizes(), layout_name);
  if (const auto view = tensor->view(layout))
    return Array{std::move(image), *std::move(tensor), layout, *view};
  if (const auto other = layout.channels_last(); other && order == Order::any) {
    if (const auto view = tensor->view(*other))
      return Array{std::move(image), *std::move(tensor), *other, *view};
  }
  // On the host the library packs several times faster than the frameworks do.
  const auto type = tensor->type();
  if (!type || tensor->device() != Device::cpu()) return std::nullopt;
  Array packed = make_array(framework, image, layout, *type);
  without_gil([&] { layout.pack(tensor->data(), tensor->strides(), packed.view); });
  return packed;
}

/// The caller's `out`. DLPack may be unable to describe it, as when its bytes are swapped.
Tensor borrow_out(Framework framework, nb::handle out, const Array& input) {
  framework.prepare_out(out);
  auto tensor = framework.borrow(out, Tensor::Access::write);
  const bool may_choose = framework.family() == Family::filter;
  if (!tensor || (may_choose && !tensor->type())) {
    fail_type("out has the dtype {}; use {}, aligned and in the machine's byte order",
              shown(out.attr("dtype")),
              may_choose ? "one of " + listed(kPixelTypeNames) : "the result's");
  }
  if (tensor->device() != input.view.device) {
    fail_value("the image is on {} but out is on {}; move one of them", input.view.device.name(),
               tensor->device().name());
  }
  return *std::move(tensor);
}

std::optional<Array> borrow_guide(Framework framework, nb::handle given, const Array& input) {
  if (given.is_none()) return std::nullopt;
  const nb::object guide = framework.as_guide(given);
  const nb::str layout = input.layout.name_for_guide(guide);
  Array keys = naming("guide", [&] { return Array::borrow(framework, guide, layout, Order::any); });
  if (keys.view.device != input.view.device) {
    fail_value("the image is on {} but the guide is on {}; move one of them",
               input.view.device.name(), keys.view.device.name());
  }
  return keys;
}

/// A call's guide, template and mask, whose memory it holds.
struct BorrowedOperands {
  BorrowedOperands(Framework framework, const Options& given, const Array& input)
      : guide(borrow_guide(framework, given.guide, input)) {
    if (guide) views.guide = Guide{guide->layout, guide->view};
    if (!given.pattern.is_none())
      views.pattern = pattern.emplace(borrow_template(framework, given.pattern, input.layout)).view;
    if (!given.mask.is_none())
      views.mask = mask.emplace(borrow_mask(framework, given.mask, input.layout)).view;
  }

  std::optional<Array> guide;
  std::optional<Array> pattern;
  std::optional<Array> mask;
  Operands views;
};

/// The caller's arrays that a GPU reads or writes, or None for each that it does not.
nb::tuple arrays_on_gpu(nb::handle image, const Options& given, const Operands& operands) {
  const auto unless_on_host = [](nb::handle array, const std::optional<ConstView>& view) {
    return view && view->device != Device::cpu() ? array : nb::handle(Py_None);
  };
  return nb::make_tuple(image, given.out, given.guide,
                        unless_on_host(given.pattern, operands.pattern),
                        unless_on_host(given.mask, operands.mask));
}

std::optional<Guide> outline_guide(nb::handle guide, const Layout& input) {
  if (guide.is_none()) return std::nullopt;
  const auto sizes = nb::cast<std::vector<std::int64_t>>(guide.attr("shape"));
  const nb::str name = input.name_for_guide(guide);
  const Layout layout = naming("guide", [&] { return Layout(sizes, name); });
  return Guide{layout, {nullptr, PixelType::uint8, layout.shape()}};
}

Operands outline_operands(const Options& given, const Layout& input) {
  Operands operands;
  operands.guide = outline_guide(given.guide, input);
  if (!given.pattern.is_none()) operands.pattern = outline_template(given.pattern, input);
  if (!given.mask.is_none()) operands.mask = outline_mask(given.mask, input);
  return operands;
}

PixelType outline_type(nb::handle dtype, Family family) {
  const nb::object name = dtype.attr("name");
  if (family != Family::rearrangement && text("dtype", name) != "complex64")
    return choice("dtype", name, kPixelTypeNames);
  if (const auto type = type_of_width(8 * nb::cast<int>(dtype.attr("itemsize")))) return *type;
  throw std::logic_error("pixkern: no pixel type has that size");
}

void check_out_shape(nb::handle out, const Tensor& tensor, const Layout& layout) {
  if (!layout.has_sizes(tensor.sizes())) {
    fail_value("out has the shape {} but the result has {}", shown(out.attr("shape")),
               shown(layout.sizes()));
  }
}

void check_out_type(nb::handle out, const Tensor& tensor, Family family, const Array& input,
                    PixelType type) {
  const auto refuse = [out](std::string_view wanted) {
    fail_type("the result's dtype is {}, but that of out is {}", wanted, shown(out.attr("dtype")));
  };
  if (family == Family::rearrangement) {
    const nb::object wanted = input.object.attr("dtype");
    if (!wanted.equal(out.attr("dtype"))) refuse(shown(wanted));
  } else if (tensor.type() != type) {
    refuse(name_of(type));
  }
}

nb::object run_into_new(const Plan& plan, Framework framework, const Array& input,
                        const Layout& layout) {
  Array result = make_array(framework, input.object, layout, plan.result.type);
  without_gil([&] { plan.run(input.view, result.view); });
  return std::move(result.object);
}

int reach(int first, int count) { return std::max({-first, first + count - 1, 0}); }

}  // namespace

Array Array::borrow(Framework framework, nb::handle image, nb::handle layout, Order order) {
  auto input = try_borrow(framework, nb::borrow(image), layout, order);
  if (!input) input = try_borrow(framework, framework.pack(image), layout, order);
  if (!input) fail_type("the image has no dense form that DLPack can describe");
  return *std::move(input);
}

nb::object run(std::string_view name, nb::handle methods, nb::handle image,
               const nb::tuple& arguments, const nb::dict& keywords) {
  return naming(name, [&] {
    const Operation& operation = Operation::named(name);
    const Framework framework(methods, operation.family);
    Options shared(keywords, framework);
    FilterOptions& options = shared.filter;
    const nb::handle out = shared.out;
    // The channels must lie as in `out`, if that has any.
    const bool is_free = operation.channels == Channels::dropped ||
                         (operation.channels == Channels::kept && out.is_none());
    const Array input =
        Array::borrow(framework, image, shared.layout, is_free ? Order::any : Order::as_named);
    const auto given = out.is_none() ? std::optional<Tensor>() : borrow_out(framework, out, input);
    if (given && !options.dtype) options.dtype = given->type();
    const BorrowedOperands operands(framework, shared, input);
    if (input.view.device != Device::cpu())
      options.stream =
          framework.stream(input.view.device, arrays_on_gpu(image, shared, operands.views));

    const Plan planned =
        operation.plan({input.view.type, input.layout, arguments, options, operands.views});
    const Layout layout = operation.result_layout(input.layout, planned);
    if (!given) return run_into_new(planned, framework, input, layout);
    check_out_shape(out, *given, layout);
    check_out_type(out, *given, operation.family, input, planned.result.type);
    if (const auto view = given->view(layout)) {
      without_gil([&] { planned.run(input.view, *view); });
    } else {
      framework.assign(out, run_into_new(planned, framework, input, layout));
    }
    return nb::borrow(out);
  });
}

Outline::Outline(std::string_view name, nb::handle methods, const std::vector<std::int64_t>& sizes,
                 nb::handle dtype, const nb::tuple& arguments, const nb::dict& keywords) {
  naming(name, [&] {
    const Operation& operation = Operation::named(name);
    const Options options(keywords, Framework(methods, operation.family));
    if (!options.out.is_none()) fail_type("JAX and Dask arrays take no out; use the result");
    const Layout input(sizes, options.layout);
    const Plan planned = operation.plan({outline_type(dtype, operation.family), input, arguments,
                                         options.filter, outline_operands(options, input)});
    layout = input.name();
    shape = operation.result_layout(input, planned).sizes();
    type = operation.family == Family::rearrangement ? nb::borrow(dtype)
                                                     : nb::cast(name_of(planned.result.type));
    reach_x = reach(planned.footprint.left, planned.footprint.width);
    reach_y = reach(planned.footprint.top, planned.footprint.height);
  });
}

}  // namespace pixkern::python
