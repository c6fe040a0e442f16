// What --device auto does.
#pragma once

#include <functional>
#include <optional>

#include <pixkern/pixkern.hpp>

namespace pixkern::cli {

/// What a Fourier transform and its inverse cost, in products for each sample.
inline constexpr double kFftProducts = 500;
/// The same for JPEG.
inline constexpr double kEncodingProducts = 70;

/// Calls `work` with the device that was named, or else with the one that should finish first,
/// given its `products` for each sample. If that is a GPU and fails, the CPU has a turn.
void run_on(std::optional<Device> named, const Shape& shape, double products,
            const std::function<void(Device)>& work);

}  // namespace pixkern::cli
