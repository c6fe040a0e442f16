#include "arrays.hpp"

#include <memory>

namespace pixkern::python {
namespace {

nb::dlpack::dtype dlpack_type(PixelType type) {
  if (type == PixelType::uint8) return nb::dtype<std::uint8_t>();
  if (type == PixelType::uint16) return nb::dtype<std::uint16_t>();
  if (type == PixelType::int16) return nb::dtype<std::int16_t>();
  return type == PixelType::int32 ? nb::dtype<std::int32_t>() : nb::dtype<float>();
}

}  // namespace

std::optional<Tensor> Tensor::borrow(nb::handle exported, Access access) {
  Tensor tensor;
  if (access == Access::read) {
    if (!nb::try_cast(exported, tensor.array_, false)) return std::nullopt;
  } else {
    nb::ndarray<> writable;
    if (!nb::try_cast(exported, writable, false)) return std::nullopt;
    tensor.array_ = nb::ndarray<nb::ro>(writable);
  }
  return tensor;
}

std::optional<PixelType> Tensor::type() const {
  for (const auto& [name, type] : kPixelTypeNames) {
    if (array_.dtype() == dlpack_type(type)) return type;
  }
  return std::nullopt;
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
  const std::optional<PixelType> pixels = type();
  if (!pixels) return std::nullopt;
  return layout.view(const_cast<void*>(data()), *pixels, device(), strides());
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
