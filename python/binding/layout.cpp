#include "layout.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace pixkern::python {
namespace {

constexpr std::int64_t kMaxStride = std::int64_t{1} << 48;
/// The first four are the defaults for 1 to 4 axes.
constexpr std::string_view kLayouts[] = {"w", "hw", "hwc", "nhwc", "chw", "nchw", "nhw"};

std::string describe(Sizes sizes) {
  return fmt::format("({}{})", fmt::join(sizes, ", "), sizes.size() == 1 ? "," : "");
}

std::string_view find_layout(Sizes sizes, nb::handle name) {
  if (sizes.empty() || sizes.size() > 4)
    fail_value("the image has the shape {}; use 1 to 4 axes", describe(sizes));
  if (name.is_none()) return kLayouts[sizes.size() - 1];
  const std::string_view given = text("layout", name);
  for (const std::string_view layout : kLayouts) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    if (!std::ranges::equal(given, layout, {}, lower)) continue;
    if (layout.size() == sizes.size()) return layout;
    fail_value("the layout '{}' names {} axes, but the image has the shape {}", layout,
               layout.size(), describe(sizes));
  }
  fail_value("{}; use one of '{}'", python::describe("layout", name), fmt::join(kLayouts, "', '"));
}

}  // namespace

Layout::Layout(Sizes sizes, nb::handle name) : name_(find_layout(sizes, name)) {
  std::int64_t channels = pick(sizes, 'c', 1);
  if (is_planar()) std::swap(channels, planes_);
  if (channels > kMaxChannels) {
    fail_value(
        "the shape {} would have {} channels, and the limit is {}; pass {}. For more channels, "
        "move their axis before the height",
        describe(sizes), channels, kMaxChannels,
        sizes.size() == 3 ? R"(layout="chw" for colour planes, or layout="nhw" for a grey stack)"
                          : R"(layout="nchw" if the channels come second)");
  }
  shape_ = {pick(sizes, 'w', 1), pick(sizes, 'h', 1), static_cast<int>(channels),
            pick(sizes, 'n', 1) * planes_};
}

std::int64_t Layout::pick(Sizes values, char axis, std::int64_t absent) const {
  const auto* const found = std::ranges::find(name_, axis);
  return found == name_.end() ? absent : values[found - name_.begin()];
}

std::int64_t Layout::size_along(char axis) const {
  if (axis == 'n') return shape_.batch / planes_;
  if (axis == 'c') return shape_.channels * planes_;
  return axis == 'h' ? shape_.height : shape_.width;
}

std::optional<Layout> Layout::channels_last() const {
  if (planes_ < 2 || planes_ > kMaxChannels) return std::nullopt;
  Layout result = *this;
  result.shape_ = {shape_.width, shape_.height, static_cast<int>(planes_), size_along('n')};
  result.planes_ = 1;
  return result;
}

nb::str Layout::name_for_guide(nb::handle guide) const {
  const nb::object shape = guide.attr("shape");
  std::string name(name_);
  if (nb::len(shape) != name.size() && std::erase(name, 'c') == 0 && name != "w") name += 'c';
  if (nb::len(shape) != name.size()) {
    fail_value(
        "the guide has the shape {} but the image has {}; only the axis of channels may differ",
        shown(shape), shown(sizes()));
  }
  return nb::str(name.c_str());
}

bool Layout::has_pixels_of(const Layout& other) const {
  return std::ranges::all_of(std::string_view("nhw"),
                             [&](char axis) { return size_along(axis) == other.size_along(axis); });
}

Layout Layout::resized(const Shape& shape) const {
  if (name_ == "w" && shape.height != 1) {
    fail_value("the result has {} rows, but a 1-D array comes back 1-D; pass image[None]",
               shape.height);
  }
  Layout result = *this;
  result.shape_ = shape;
  return result;
}

Layout Layout::without_channels(const Shape& shape) const {
  Layout result = resized(shape);
  if (name_ != "w") result.name_ = is_batch() ? "nhw" : "hw";
  result.planes_ = 1;
  return result;
}

nb::tuple Layout::sizes() const {
  auto all = nb::steal<nb::tuple>(PyTuple_New(std::ssize(name_)));
  for (int axis = 0; axis < std::ssize(name_); ++axis)
    PyTuple_SetItem(all.ptr(), axis, PyLong_FromLongLong(size_along(name_[axis])));
  return all;
}

bool Layout::has_sizes(Sizes sizes) const {
  return std::ranges::equal(name_, sizes, {}, [this](char axis) { return size_along(axis); });
}

std::optional<View> Layout::view(void* data, PixelType type, Device device, Sizes strides) const {
  if (shape_.samples() == 0) return View(data, type, shape_, device);
  // The stride of an axis with one element means nothing.
  const auto stride = [&](char axis, std::int64_t packed) {
    return size_along(axis) == 1 ? packed : pick(strides, axis, packed);
  };
  // CuPy exports negative strides as huge ones.
  if (std::ranges::max(strides) > kMaxStride) return std::nullopt;
  const std::int64_t row = stride('h', shape_.row_samples());
  const std::int64_t image = stride(planes_ > 1 ? 'c' : 'n', row * shape_.height);
  const int size = size_of(type);
  const bool fits =
      (planes_ > 1 || stride('c', 1) == 1) && stride('w', shape_.channels) == shape_.channels &&
      row >= shape_.row_samples() && image >= (shape_.height - 1) * row + shape_.row_samples() &&
      stride('n', planes_ * image) == planes_ * image &&
      reinterpret_cast<std::uintptr_t>(data) % size == 0;
  if (!fits) return std::nullopt;
  return View(data, type, shape_, device, row * size, image * size);
}

void Layout::pack(const void* data, Sizes strides, const View& packed) const {
  const auto bytes = [&](char axis) { return pick(strides, axis, 0) * size_of(packed.type); };
  const Strides steps = {bytes(planes_ > 1 ? 'c' : 'n'), bytes('h'), bytes('w'), bytes('c')};
  // Only the planes of one image are sure to be evenly spaced.
  const std::int64_t group = planes_ > 1 ? planes_ : shape_.batch;
  for (std::int64_t index = 0; index * group < shape_.batch; ++index) {
    copy_strided(static_cast<const std::byte*>(data) + index * bytes('n'), steps,
                 packed.images(index * group, group));
  }
}

}  // namespace pixkern::python
