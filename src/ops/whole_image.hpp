// The three public forms of an operation in which any output pixel may depend on any input pixel.
#pragma once

#include <algorithm>
#include <string_view>

#include <pixkern/plan.hpp>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/view.hpp"
#include "ops/checks.hpp"
#include "ops/offload.hpp"

namespace pixkern {

/// `queue(backend, input, output, stream)` states the job, for views that are checked, apart, and
/// on that back end's device.
template <class Queue>
struct WholeImageCall {
  void run(ConstView input, const View& output, const CallOptions& options) const {
    check_view(operation, "input", input);
    check_travel(operation, input.device, options.device);
    check_output(operation, output, input.device, result.shape);
    if (output.type != result.type) {
      fail<Error::Kind::pixel_type>(
          "{}: the output has {} pixels but the result has {}; give it that type", operation,
          name_of(output.type), name_of(result.type));
    }
    const Device device = options.device.value_or(input.device);
    if (device == input.device) {
      const auto snapshot = detach(input, output, options.stream);
      queue(backend_for(device), input, output, options.stream);
    } else {
      const Image sent = send(input, device);
      Image made(result.type, result.shape, device);
      queue(backend_for(device), sent, made, Stream());
      fetch(made, output);
    }
  }

  Image run(const ConstView& input, const CallOptions& options) const {
    Image output(result.type, result.shape, input.device, options.stream);
    run(input, output, options);
    return output;
  }

  Plan plan(const Format& planned, const CallOptions& options) const {
    const auto width = static_cast<int>(std::max(planned.shape.width, result.shape.width));
    const auto height = static_cast<int>(result.shape.height);
    return {result,
            {1 - width, 1 - height, 2 * width - 1, 2 * height - 1},
            [call = *this, planned, options](ConstView input, View output) {
              check_planned(call.operation, planned, input.format());
              call.run(input, output, options);
            }};
  }

  std::string_view operation;
  Format result;
  Queue queue;
};

template <class Queue>
WholeImageCall(std::string_view, Format, Queue) -> WholeImageCall<Queue>;

}  // namespace pixkern
