// The radii that have a paired kernel, and its tuning for each.
#include <algorithm>

#include "cuda/bilateral_paired.cuh"
#include "cuda/kernels.hpp"

namespace pixkern::cuda {
namespace {

struct Tuning {
  /// Of outputs, in a thread.
  int rows;
  /// On a multiprocessor.
  int blocks;
};

// By radius, from 1. Beyond the last, the rows above and below a thread's outputs would take back
// most of the gain.
constexpr Tuning kGrey[] = {{16, 6}, {16, 6}, {16, 5}, {16, 5}, {16, 5}, {16, 4}, {16, 4}, {16, 4}};
constexpr Tuning kBytes[] = {{8, 5}, {8, 4}, {8, 4}, {10, 3}, {8, 3}, {8, 3}};
constexpr Tuning kThreeChannels[] = {{6, 6}, {8, 4}, {8, 4}, {8, 4}, {8, 3}};
constexpr Tuning kFourChannels[] = {{4, 6}, {6, 4}, {6, 4}, {6, 4}};

template <class Form, const auto& kTable,
          int kRadius = std::extent_v<std::remove_reference_t<decltype(kTable)>>>
bool try_radii(const Gpu& gpu, const Bilateral& job, const Stream& stream) {
  if (job.radius == kRadius) {
    constexpr Tuning kTuning = kTable[kRadius - 1];
    paired::run<Form, kRadius, kTuning.rows, kTuning.blocks>(gpu, job, stream);
    return true;
  }
  if constexpr (kRadius > 1) return try_radii<Form, kTable, kRadius - 1>(gpu, job, stream);
  return false;
}

}  // namespace

bool bilateral_paired(const Gpu& gpu, const Bilateral& job, const Stream& stream) {
  if (job.radius > largest_paired_radius(job.input.type) ||
      std::max(job.input.row_stride, job.output.row_stride) > kHighest<unsigned>)
    return false;
  return with_fastest_form(job, [&](auto form) {
    using Form = decltype(form);
    if constexpr (kIsKeyed<Form>) {
      return false;
    } else if constexpr (!kIsPlain<Form>) {
      return try_radii<Form, kBytes>(gpu, job, stream);
    } else if constexpr (Form::kValues == 1) {
      return try_radii<Form, kGrey>(gpu, job, stream);
    } else if constexpr (Form::kValues == 3) {
      return try_radii<Form, kThreeChannels>(gpu, job, stream);
    } else {
      return try_radii<Form, kFourChannels>(gpu, job, stream);
    }
  });
}

}  // namespace pixkern::cuda
