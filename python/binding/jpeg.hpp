// JPEG's tables, plans and encoder.
#pragma once

#include "operations.hpp"

namespace pixkern::python {

/// From the quality, the subsampling, optimize and the restart interval.
jpeg::EncodeOptions encode_options(const nb::tuple& arguments);

Plan plan_dct_quantize(const Request& request);
Plan plan_dequantize_idct(const Request& request);
Plan plan_component(const Request& request);
Plan plan_roundtrip(const Request& request);

void bind_jpeg(nb::module_& module);

}  // namespace pixkern::python
