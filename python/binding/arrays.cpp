#include "arrays.hpp"

#include <complex>
#include <memory>

namespace pixkern::python {
namespace {

nb::dlpack::dtype dlpack_type(PixelType type) {
  if (type == PixelType::uint8) return nb::dtype<std::uint8_t>();
  if (type == PixelType::uint16) return nb::dtype<std::uint16_t>();
  if (type == PixelType::int16) return nb::dtype<std::int16_t>();
  return type == PixelType::int32 ? nb::dtype<std::int32_t>() : nb::dtype<float>();
}

std::optional<PixelType> type_of(nb::dlpack::dtype element, Family family) {
  if (family == Family::rearrangement) return type_of_width(element.bits * element.lanes);
  for (const auto& [name, type] : kPixelTypeNames) {
    if (element == dlpack_type(type)) return type;
  }
  if (family == Family::transform && element == nb::dtype<std::complex<float>>())
    return PixelType::complex64;
  if (family == Family::matching && element == nb::dtype<bool>()) return PixelType::uint8;
  return std::nullopt;
}

}  // namespace

std::optional<PixelType> type_of_width(int bits) {
  using enum PixelType;
  for (const PixelType type : {uint8, uint16, int32, complex64, complex128}) {
    if (8 * size_of(type) == bits) return type;
  }
  return std::nullopt;
}

std::optional<Tensor> Tensor::borrow(nb::handle exported, Access access, Family family) {
  Tensor tensor;
  if (access == Access::read) {
    if (!nb::try_cast(exported, tensor.array_, false)) return std::nullopt;
  } else {
    nb::ndarray<> writable;
    if (!nb::try_cast(exported, writable, false)) return std::nullopt;
    tensor.array_ = nb::ndarray<nb::ro>(writable);
  }
  tensor.type_ = type_of(tensor.array_.dtype(), family);
  return tensor;
}

Device Tensor::device() const {
  switch (array_.device_type()) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
      return Device::cpu();
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      return Device::cuda(array_.device_id());
    default:
      fail_type("an array is on DLPack's device type {}; move it to the CPU or a CUDA GPU",
                array_.device_type());
  }
}

std::optional<View> Tensor::view(const Layout& layout) const {
  if (!type_) return std::nullopt;
  return layout.view(const_cast<void*>(data()), *type_, device(), strides());
}

nb::object to_numpy(Image image) {
  auto owned = std::make_unique<Image>(std::move(image));
  const View view = owned->view();
  const nb::capsule owner(owned.release(),
                          [](void* pointer) noexcept { delete static_cast<Image*>(pointer); });
  const auto [width, height, channels, batch] = view.shape;
  const std::size_t sizes[] = {static_cast<std::size_t>(height), static_cast<std::size_t>(width),
                               static_cast<std::size_t>(channels)};
  return nb::ndarray<nb::numpy>(view.data, channels == 1 ? 2 : 3, sizes, owner, nullptr,
                                dlpack_type(view.type))
      .cast();
}

}  // namespace pixkern::python
