#include "files.hpp"

#include "call.hpp"
#include "gil.hpp"
#include "jpeg.hpp"

namespace pixkern::python {
namespace {

std::filesystem::path path_of(const nb::bytes& name) {
  const std::string_view letters(name.c_str(), name.size());
  if (letters.find('\0') != std::string_view::npos) fail_value("the path holds a null character");
  return letters;
}

nb::tuple read_file(const nb::bytes& name) {
  const auto path = naming("read", [&] { return path_of(name); });
  Metadata metadata;
  Image image = without_gil([&] { return read(path, &metadata); });
  const auto& profile = metadata.icc_profile;
  return nb::make_tuple(to_numpy(std::move(image)), nb::bytes(profile.data(), profile.size()));
}

void write_file(const nb::bytes& name, nb::handle framework, nb::handle image, nb::handle layout,
                const nb::tuple& for_jpeg, const nb::bytes& icc_profile) {
  naming("write", [&] {
    const auto path = path_of(name);
    const Array input = Array::borrow(Framework(framework), image, layout);
    const char* profile = icc_profile.c_str();
    const jpeg::EncodeOptions coding = encode_options(for_jpeg);
    const WriteOptions options = {coding.quality,
                                  coding.subsampling,
                                  coding.optimize,
                                  coding.restart_interval,
                                  {{profile, profile + icc_profile.size()}}};
    without_gil([&] { write(path, input.view, options); });
  });
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("read", read_file);
  module.def("write", write_file, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg());
}

}  // namespace pixkern::python
