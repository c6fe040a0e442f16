// Samples into points and sums into samples. These loops are left to the compiler to vectorise, so
// that they can use the arithmetic in core.
#include "cpu/bilateral_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/bilateral_kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/bilateral_taps-inl.hpp"
// Uses the above.
#include "cpu/bilateral_bytes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixkern::cpu::HWY_NAMESPACE {
namespace {

/// Calls `step` for each x in whole vectors, which need no loop for a remainder.
template <class Step>
HWY_INLINE void for_each_column(int count, Step step) {
  for (std::ptrdiff_t first = 0; first < count; first += kSlack) {
    PIXKERN_INDEPENDENT_STEPS
    for (int lane = 0; lane < kSlack; ++lane) step(first + lane);
  }
}

template <int kCount>
HWY_INLINE Channels<kCount> samples_at(const Planes& planes, std::ptrdiff_t x) {
  Channels<kCount> samples;
  for (int i = 0; i < kCount; ++i) samples[i] = planes[i][x];
  return samples;
}

template <int kChannels>
void split_as(const float* interleaved, int count, const Planes planes) {
  for_each_column(count, [&](std::ptrdiff_t x) HWY_ATTR {
    for (int i = 0; i < kChannels; ++i) planes[i][x] = interleaved[kChannels * x + i];
  });
}

template <int kChannels>
void merge_as(const Planes planes, int count, float* interleaved) {
  for_each_column(count, [&](std::ptrdiff_t x) HWY_ATTR {
    for (int i = 0; i < kChannels; ++i) interleaved[kChannels * x + i] = planes[i][x];
  });
}

void split(const float* interleaved, int channels, int count, const Planes& planes) {
  (channels == 2   ? split_as<2>
   : channels == 3 ? split_as<3>
                   : split_as<4>)(interleaved, count, planes);
}

void merge(const Planes& planes, int channels, int count, float* interleaved) {
  (channels == 2   ? merge_as<2>
   : channels == 3 ? merge_as<3>
                   : merge_as<4>)(planes, count, interleaved);
}

// These copy their arguments, which the compiler then knows that no store changes.

template <class Form>
void encode(const Encoding& encoding, const Planes& samples, const Planes& guide, int first,
            int count, float* row, int pitch) {
  float* const points = row + first;
  for_each_column(count, [=](std::ptrdiff_t x) HWY_ATTR {
    const auto point = Form::encode(encoding, samples_at<Form::kValues>(samples, x),
                                    samples_at<Form::kKeys>(guide, x));
    for (int i = 0; i < Form::kFields; ++i) points[x + std::ptrdiff_t{i} * pitch] = point[i];
  });
}

template <class Form>
void decode(const Encoding& encoding, const Planes& samples, float unit, const Planes& guide,
            int count, const float* sums, int pitch, float* results) {
  for_each_column(count, [=](std::ptrdiff_t x) HWY_ATTR {
    auto originals = samples_at<Form::kValues>(samples, x);
    for (float& sample : originals.all) sample *= unit;
    const auto pixel = Form::decode(encoding, originals, samples_at<Form::kKeys>(guide, x),
                                    channels_at<Form::kValues + 1>(sums + x, pitch));
    for (int i = 0; i < Form::kValues; ++i) results[x + std::ptrdiff_t{i} * pitch] = pixel[i];
  });
}

#if HWY_TARGET <= HWY_AVX3_DL
template <int kChannels>
BilateralKernels byte_kernels(const Bilateral& job) {
  using Form = ByteForm<kChannels>;
  using Loops = ByteLoops<kChannels>;
  constexpr std::array kGathers = {Loops::template gather<1>, Loops::template gather<2>,
                                   Loops::template gather<3>, Loops::template gather<4>};
  return {Form::kFields,
          Form::kValues,
          split,
          merge,
          Loops::encode,
          decode<Form>,
          kGathers.at(WeightTable::parts_for(job) - 1),
          nullptr};
}
#endif

std::optional<BilateralKernels> kernels_for(const Bilateral& job, Weighing weighing) {
  if (weighing == Weighing::spread) return std::nullopt;
  if (weighing == Weighing::looked_up) {
#if HWY_TARGET <= HWY_AVX3_DL
    if (WeightTable::suits(job))
      return job.values() == 1 ? byte_kernels<1>(job) : byte_kernels<3>(job);
#endif
    return std::nullopt;
  }
  if (weighing == Weighing::paired &&
      (job.is_keyed || job.radius > largest_paired_radius(job.input.type)))
    return std::nullopt;
  return with_form(job, [&]<class Form>(Form) {
    BilateralKernels kernels = {Form::kFields, Form::kValues, split,        merge,
                                encode<Form>,  decode<Form>,  gather<Form>, nullptr};
    // A coarse weight moves a byte by at most 0.015.
    if constexpr (kIsPlain<Form>)
      kernels.pair = job.input.type == PixelType::uint8 ? pair<Form, true> : pair<Form, false>;
    return kernels;
  });
}

}  // namespace
}  // namespace pixkern::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixkern::cpu {

HWY_EXPORT(kernels_for);

std::optional<BilateralKernels> bilateral_kernels(const Bilateral& job, Weighing weighing) {
  return HWY_DYNAMIC_DISPATCH(kernels_for)(job, weighing);
}

}  // namespace pixkern::cpu
#endif
