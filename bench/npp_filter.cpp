#include "npp_filter.hpp"

#include <nppi_filtering_functions.h>

#include <array>
#include <map>
#include <memory>
#include <numeric>

#include "npp_context.hpp"

// A function's forms for 1, 3 and 4 channels.
#define NPP_FORMS(name) \
  std::array { name##_C1R_Ctx, name##_C3R_Ctx, name##_C4R_Ctx }
// The Call for whichever integer `type`.
#define NPP_INTEGER_CALL(name, ...)                                          \
  (type == PixelType::uint8    ? call_of(NPP_FORMS(name##_8u), __VA_ARGS__)  \
   : type == PixelType::uint16 ? call_of(NPP_FORMS(name##_16u), __VA_ARGS__) \
                               : call_of(NPP_FORMS(name##_16s), __VA_ARGS__))
#define NPP_CALL(name, ...)                                                 \
  (type == PixelType::float32 ? call_of(NPP_FORMS(name##_32f), __VA_ARGS__) \
                              : NPP_INTEGER_CALL(name, __VA_ARGS__))

namespace pixkern::bench {
namespace {

/// Taps on the GPU.
template <class Tap>
class Uploaded {
 public:
  explicit Uploaded(const std::vector<double>& values, double scale = 1) {
    std::vector<Tap> taps;
    taps.reserve(values.size());
    for (const double value : values) taps.push_back(static_cast<Tap>(value / scale));
    image_ = std::make_shared<Image>(
        ConstView(taps.data(), PixelType::int32, {std::ssize(taps), 1}), Device::cuda());
  }

  operator const Tap*() const { return image_->view().template row<Tap>(0); }

 private:
  std::shared_ptr<Image> image_;
};

/// `arguments` are those between the images and the border.
template <class Pixel, class... Parameters>
Call call_of(std::array<NppStatus (*)(const Pixel*, Parameters...), 3> forms,
             const auto&... arguments) {
  static const NppStreamContext context = default_context();
  return [=](const ConstView& input, const View& output) {
    const Shape& shape = input.shape;
    const NppiSize size = npp_size(shape);
    for (std::int64_t image = 0; image < shape.batch; ++image) {
      check_npp(forms.at(shape.channels == 1 ? 0 : shape.channels - 2)(
          input.row<Pixel>(0, image), static_cast<int>(input.row_stride), size, {0, 0},
          output.row<Pixel>(0, image), static_cast<int>(output.row_stride), size, arguments...,
          NPP_BORDER_REPLICATE, context));
    }
  };
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NPP_PASS(name)                                                                             \
  (type == PixelType::float32 ? call_of(NPP_FORMS(name##_32f), reals, length, length / 2)          \
   : is_whole                                                                                      \
       ? NPP_INTEGER_CALL(name, Uploaded<Npp32s>(taps), length, length / 2, static_cast<int>(sum)) \
       : NPP_INTEGER_CALL(name##32f, reals, length, length / 2))
// NOLINTEND(bugprone-macro-parentheses)

Call one_pass(const Case& test, Axis axis) {
  const PixelType type = test.type;
  const int length = axis == Axis::x ? test.kernel_width : test.kernel_height;
  const std::vector<double> taps = test.factor(length);
  const double sum = std::reduce(taps.begin(), taps.end());
  const Uploaded<Npp32f> reals(taps, sum);
  const bool is_whole = test.kind != TapKind::gaussian;
  return axis == Axis::x ? NPP_PASS(nppiFilterRowBorder) : NPP_PASS(nppiFilterColumnBorder);
}

/// It rounds between them.
Call two_passes(const Case& test) {
  const auto middle = std::make_shared<Image>(test.type, test.shape, Device::cuda());
  return [middle, row = one_pass(test, Axis::x), column = one_pass(test, Axis::y)](
             const ConstView& input, const View& output) {
    row(input, *middle);
    column(*middle, output);
  };
}

}  // namespace

Call npp_filter(const std::vector<std::vector<double>>& taps, const Kernel& kernel,
                PixelType type) {
  std::vector<double> table;
  for (const auto& row : taps) table.insert(table.end(), row.begin(), row.end());
  const NppiSize size = {kernel.width(), kernel.height()};
  const NppiPoint anchor = {kernel.anchor().x, kernel.anchor().y};
  const Uploaded<Npp32f> reals(table, kernel.scale());
  if (type == PixelType::float32)
    return call_of(NPP_FORMS(nppiFilterBorder_32f), reals, size, anchor);
  if (!kernel.is_exact()) return NPP_INTEGER_CALL(nppiFilterBorder32f, reals, size, anchor);
  return NPP_INTEGER_CALL(nppiFilterBorder, Uploaded<Npp32s>(table), size, anchor,
                          static_cast<int>(kernel.scale()));
}

Call npp_bilateral(double sigma_space, double sigma_range, int radius, PixelType type) {
  const auto call = [&](auto grey, auto colour) {
    return call_of(std::array{grey, colour, decltype(grey)()}, radius, 1,
                   static_cast<float>(sigma_range * sigma_range),
                   static_cast<float>(sigma_space * sigma_space));
  };
  if (type == PixelType::uint8)
    return call(nppiFilterBilateralGaussBorder_8u_C1R_Ctx,
                nppiFilterBilateralGaussBorder_8u_C3R_Ctx);
  if (type == PixelType::uint16)
    return call(nppiFilterBilateralGaussBorder_16u_C1R_Ctx,
                nppiFilterBilateralGaussBorder_16u_C3R_Ctx);
  return call(nppiFilterBilateralGaussBorder_32f_C1R_Ctx,
              nppiFilterBilateralGaussBorder_32f_C3R_Ctx);
}

std::vector<Call> npp_calls(const Case& test) {
  const PixelType type = test.type;
  const int width = test.kernel_width;
  const int height = test.kernel_height;
  std::vector<Call> calls;
  if (test.is_bilateral()) {
    if (type != PixelType::int16 && test.shape.channels % 2 == 1)
      calls.push_back(npp_bilateral(test.sigma_space(), test.sigma_range(), width / 2, type));
    return calls;
  }
  const bool is_small = width * height < 200;
  if (!test.is_separable() || is_small)
    calls.push_back(npp_filter(test.taps(), test.kernel(), type));
  if (test.is_separable()) calls.push_back(two_passes(test));
  if (test.kind == TapKind::box && width * height < 20000) {
    calls.push_back(
        NPP_CALL(nppiFilterBoxBorder, NppiSize{width, height}, NppiPoint{width / 2, height / 2}));
  }
  if (test.kind == TapKind::gaussian) {
    // These have a sigma of their own.
    const std::map<int, NppiMaskSize> fixed = {
        {3, NPP_MASK_SIZE_3_X_3},   {5, NPP_MASK_SIZE_5_X_5},    {7, NPP_MASK_SIZE_7_X_7},
        {9, NPP_MASK_SIZE_9_X_9},   {11, NPP_MASK_SIZE_11_X_11}, {13, NPP_MASK_SIZE_13_X_13},
        {15, NPP_MASK_SIZE_15_X_15}};
    if (fixed.contains(width)) calls.push_back(NPP_CALL(nppiFilterGaussBorder, fixed.at(width)));
    const std::vector<double> bell = test.factor(width);
    calls.push_back(NPP_CALL(nppiFilterGaussAdvancedBorder, width,
                             Uploaded<Npp32f>(bell, std::reduce(bell.begin(), bell.end()))));
  }
  return calls;
}

}  // namespace pixkern::bench
