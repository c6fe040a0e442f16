#include "framework.hpp"

#include <array>

#include "gil.hpp"

namespace pixkern::python {
namespace {

/// Python finds a method faster by an interned name. Each lasts as long as the process.
nb::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

nb::handle python_name_of(PixelType type) {
  static std::array<nb::handle, static_cast<int>(PixelType::complex128) + 1> names;
  nb::handle& name = names[static_cast<int>(type)];
  if (!name.is_valid()) name = interned(std::string(name_of(type)).c_str());
  return name;
}

nb::object call(nb::handle self, nb::handle method, const auto&... arguments) {
  const nb::handle result = parking_at_exit([&] {
    return PyObject_CallMethodObjArgs(self.ptr(), method.ptr(), arguments.ptr()..., nullptr);
  });
  if (!result.is_valid()) throw nb::python_error();
  return nb::steal(result);
}

}  // namespace

std::optional<Tensor> Framework::borrow(nb::handle array, Tensor::Access access) const {
  static const nb::handle numbers = interned("export");
  static const nb::handle bits = interned("export_bits");
  const nb::handle method = family_ == Family::rearrangement ? bits : numbers;
  try {
    return Tensor::borrow(call(self_, method, array), access, family_);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_BufferError)) throw;
    fail_type("{}; use a dense array on the CPU or a CUDA GPU", shown(error.value()));
  }
}

nb::object Framework::as_guide(nb::handle guide) const {
  static const nb::handle method = interned("as_input");
  static const nb::handle role = interned("the guide");
  return call(self_, method, role, guide);
}

Framework Framework::holder_of(nb::handle operand) const {
  static const nb::handle method = interned("holder_of");
  // Both answers outlast the call.
  return Framework(call(self_, method, operand), family_);
}

nb::object Framework::move_channels_last(nb::handle array) const {
  static const nb::handle method = interned("move_channels_last");
  return call(self_, method, array);
}

void Framework::prepare_out(nb::handle out) const {
  static const nb::handle method = interned("prepare_out");
  call(self_, method, out);
}

nb::object Framework::pack(nb::handle array) const {
  static const nb::handle method = interned("pack");
  return call(self_, method, array, nb::cast(family_));
}

nb::object Framework::empty(nb::handle like, const Layout& layout, PixelType type) const {
  static const nb::handle contiguous = interned("empty");
  static const nb::handle channels_last = interned("empty_channels_last");
  return call(self_, layout.is_channels_last() ? channels_last : contiguous, like, layout.sizes(),
              family_ == Family::rearrangement ? nb::handle(Py_None) : python_name_of(type));
}

void Framework::assign(nb::handle out, nb::handle result) const {
  static const nb::handle method = interned("assign");
  call(self_, method, out, result);
}

Stream Framework::stream(Device device, const nb::tuple& arrays) const {
  static const nb::handle method = interned("stream");
  const nb::object handle = call(self_, method, nb::int_(device.index()), arrays);
  return Stream::borrow(PyLong_AsVoidPtr(handle.ptr()));
}

PixelType Framework::pixel_type(nb::handle dtype) const {
  static const nb::handle method = interned("dtype_name");
  const nb::object spelled = call(self_, method, dtype);
  for (const auto& [name, type] : kPixelTypeNames) {
    if (name == text("dtype", spelled)) return type;
  }
  fail_type("{}; use one of {}", describe("dtype", spelled), listed(kPixelTypeNames));
}

}  // namespace pixkern::python
