#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "device_choice.hpp"
#include "print.hpp"

namespace pixkern::cli {
namespace {

Shift measure(const Image& reference, const Image& moved, std::optional<Device> named) {
  // Two rounds of three transforms, on the mean of the colours.
  constexpr double kProductsPerPixel = 3 * kFftProducts;
  Shift found = {};
  run_on(named, {moved.shape().width, moved.shape().height}, kProductsPerPixel, [&](Device device) {
    found = phase_correlate(reference, moved, {.device = device}).front();
  });
  return found;
}

}  // namespace

void run_register(const RegisterRequest& request) {
  check_kept(request, "reference", request.reference);
  const Picture moved = read_input(request);
  const Image reference = read(request.reference);
  check_one_size("reference", reference.shape(), "moved picture", moved.pixels.shape());
  const Shift found = measure(on_black(reference), on_black(moved.pixels), request.options.device);
  if (!request.output.empty()) {
    constexpr double kLanczosProducts = 18;
    const auto undo = [&found](const Image& picture, const FilterOptions& options) {
      return shift(picture, -found.dx, -found.dy, options);
    };
    write_result(request, moved, {kLanczosProducts, undo});
  }
  const auto [dx, dy, response] = found;
  constexpr double kLeastTellingResponse = 0.02;
  if (response < kLeastTellingResponse)
    fmt::print(stderr, "pixkern: the pictures look unrelated, so the shift may mean nothing\n");
  print_line(request.json
                 ? nlohmann::ordered_json{{"dx", dx}, {"dy", dy}, {"response", response}}.dump(2)
                 : fmt::format("dx {}  dy {}  response {}", rounded(dx, 3), rounded(dy, 3),
                               rounded(response, 3)));
}

}  // namespace pixkern::cli
