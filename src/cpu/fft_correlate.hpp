// Correlation by FFT, on tiles that suit the caches.
#pragma once

#include "core/correlation.hpp"

namespace pixkern::cpu {

void correlate_by_fft(const Correlation& job);

}  // namespace pixkern::cpu
