// The operations that Python can call by name.
#pragma once

#include <optional>

#include "family.hpp"
#include "layout.hpp"

namespace pixkern::python {

/// A second image, which only `bilateral` takes. An outline's has no pixels.
struct Guide {
  Layout layout;
  ConstView view;
};

/// What a call reads beside its image.
struct Operands {
  std::optional<Guide> guide;
  std::optional<ConstView> pattern;
  std::optional<ConstView> mask;
};

struct Request {
  Format format() const { return {type, layout.shape()}; }
  CallOptions call_options() const { return {options.stream, options.device}; }

  PixelType type;
  const Layout& layout;
  /// The operation's own, in the order of its Python signature.
  const nb::tuple& arguments;
  const FilterOptions& options;
  const Operands& operands;
};

/// What becomes of an image's axis of channels.
enum class Channels {
  kept,
  dropped,
  /// Each is a grey image of its own, so they must lie in planes.
  apart
};

struct Operation {
  static const Operation& named(std::string_view name);

  Plan plan(const Request& request) const;
  Layout result_layout(const Layout& image, const Plan& planned) const;

  std::string_view name;
  Plan (*planner)(const Request&);
  Family family = Family::filter;
  Channels channels = Channels::kept;
};

}  // namespace pixkern::python
