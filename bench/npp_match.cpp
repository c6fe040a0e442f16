#include "npp_match.hpp"

#include <nppi_statistics_functions.h>

#include <memory>

#include "npp_context.hpp"

// The functions for one pixel type and count of channels, such as 8u32f_C1R.
#define NPP_MATCHERS(form)                                                           \
  nppiSqrDistanceValid_Norm_##form##_Ctx, nppiCrossCorrValid_NormLevel_##form##_Ctx, \
      nppiCrossCorrValid_NormLevelAdvanced_##form##_Ctx,                             \
      nppiValidNormLevelGetBufferHostSize_##form##_Ctx

namespace pixkern::bench {
namespace {

class Scratch {
 public:
  explicit Scratch(std::size_t bytes)
      : memory_(std::make_shared<Image>(
            PixelType::uint8, Shape{kRowBytes, static_cast<std::int64_t>(bytes) / kRowBytes + 1},
            Device::cuda())) {}

  operator Npp8u*() const { return memory_->view().row(0); }

 private:
  static constexpr std::int64_t kRowBytes = 1 << 20;

  std::shared_ptr<Image> memory_;
};

template <class Pixel, class... Parameters>
Call call_of(NppStatus (*function)(const Pixel*, Parameters...), const Shape& shape,
             const ConstView& pattern, const auto&... scratch) {
  static const NppStreamContext context = default_context();
  // The scores of each channel.
  const auto maps = shape.channels == 1
                        ? nullptr
                        : std::make_shared<Image>(PixelType::float32, shape, Device::cuda());
  return [=](const ConstView& input, const View& output) {
    const View scores = maps ? maps->view() : output;
    for (std::int64_t image = 0; image < shape.batch; ++image) {
      check_npp(function(
          input.row<Pixel>(0, image), static_cast<int>(input.row_stride), npp_size(shape),
          pattern.row<Pixel>(0), static_cast<int>(pattern.row_stride), npp_size(pattern.shape),
          scores.row<float>(0, image), static_cast<int>(scores.row_stride), scratch..., context));
    }
  };
}

}  // namespace

std::vector<Call> npp_matches(const Format& image, const ConstView& pattern, Score score) {
  const Shape& shape = image.shape;
  const auto calls = [&](auto distance, auto plain, auto advanced,
                         auto scratch_size) -> std::vector<Call> {
    if (score == Score::nssd) return {call_of(distance, shape, pattern)};
    if (score != Score::zncc) return {};
    std::size_t bytes = 0;
    check_npp(scratch_size(npp_size(shape), &bytes, default_context()));
    const Scratch scratch(bytes);
    check_npp(nppiCrossCorrValid_NormLevel_GetAdvancedScratchBufferSize(
        npp_size(shape), npp_size(pattern.shape), sizeof(float), shape.channels, &bytes));
    return {call_of(plain, shape, pattern, scratch),
            call_of(advanced, shape, pattern, scratch, Scratch(bytes))};
  };
  if (shape.channels == 3 && image.type == PixelType::uint8) return calls(NPP_MATCHERS(8u32f_C3R));
  if (shape.channels != 1) return {};
  if (image.type == PixelType::uint8) return calls(NPP_MATCHERS(8u32f_C1R));
  if (image.type == PixelType::uint16) return calls(NPP_MATCHERS(16u32f_C1R));
  if (image.type == PixelType::float32) return calls(NPP_MATCHERS(32f_C1R));
  return {};
}

}  // namespace pixkern::bench
