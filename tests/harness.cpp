#include "harness.hpp"

#include <fmt/ranges.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/backend.hpp"
#include "core/pixel_type.hpp"
#include "core/view.hpp"
#include "ops/bilateral.hpp"

void pixkern::PrintTo(Device device, std::ostream* out) { *out << device.name(); }

namespace pixkern::test {
namespace {

constexpr int kSentinel = 0xA5;

Image sentinels(std::int64_t bytes) {
  Image image(PixelType::uint8, {bytes, 1});
  std::fill_n(image.view().row(0), bytes, kSentinel);
  return image;
}

/// A view inside a buffer of sentinels. An input ends with its buffer, where a sanitizer sees any
/// read past it.
class Placed {
 public:
  Placed(PixelType type, Shape shape, Placement placement, int trailing, Device device)
      : type_(type),
        shape_(shape),
        offset_(std::int64_t{placement.offset} * size_of(type)),
        row_stride_((shape.row_samples() + placement.row_padding) * size_of(type)),
        image_stride_(row_stride_ * shape.height +
                      std::int64_t{placement.image_padding} * size_of(type)),
        buffer_(sentinels(bytes() + trailing).to(device)) {}

  Placed(const Pixels& input, Placement placement, Device device)
      : Placed(input.type, input.shape, placement, 0, device) {
    copy(image_of(input), view());
  }

  View view() { return view_in(buffer_); }

  bool sentinels_are_intact() const {
    Image host = buffer_.to(Device::cpu());
    const View view = view_in(host);
    for (std::int64_t image = 0; image < shape_.batch; ++image) {
      for (std::int64_t y = 0; y < shape_.height; ++y) {
        std::fill_n(view.row(y, image), view.row_bytes(), kSentinel);
      }
    }
    const std::uint8_t* first = host.view().row(0);
    return std::count(first, first + host.shape().width, kSentinel) == host.shape().width;
  }

 private:
  std::int64_t bytes() const {
    return offset_ + (shape_.batch - 1) * image_stride_ + (shape_.height - 1) * row_stride_ +
           shape_.row_samples() * size_of(type_);
  }

  View view_in(Image& buffer) const {
    return {
        buffer.view().row(0) + offset_, type_, shape_, buffer.device(), row_stride_, image_stride_};
  }

  PixelType type_;
  Shape shape_;
  std::int64_t offset_;
  std::int64_t row_stride_;
  std::int64_t image_stride_;
  Image buffer_;
};

std::string describe(const Case& test, const Kernel& kernel) {
  const FilterOptions& options = test.filter.options;
  const auto placement = [](const Placement& at) {
    return fmt::format("{}", std::vector{at.offset, at.row_padding, at.image_padding});
  };
  return fmt::format(
      "image {} {}, kernel {}x{} {:.200}, scale {}, anchor ({}, {}), flip {}, border {}, fill {}, "
      "extent {}, rounding {}, dtype {}, placements {} {}",
      pixkern::describe(test.input.shape), name_of(test.input.type), kernel.width(),
      kernel.height(), fmt::format("{}", test.filter.taps), kernel.scale(), kernel.anchor().x,
      kernel.anchor().y, test.filter.flip, static_cast<int>(options.border), options.fill,
      static_cast<int>(options.extent), static_cast<int>(options.rounding),
      name_of(options.dtype.value_or(test.input.type)), placement(test.input_placement),
      placement(test.output_placement));
}

std::string describe(const BilateralCase& test) {
  const auto& [sigma_space, sigma_range, options, guide] = test.filter;
  const auto format = [](const Pixels& pixels) {
    return fmt::format("{} {}", pixkern::describe(pixels.shape), name_of(pixels.type));
  };
  return fmt::format(
      "image {}, guide {}, sigmas {} {}, radius {}, window {}, distance {}, missing {}, filled {}, "
      "border {}, fill {}",
      format(test.input), guide ? format(*guide) : "none", sigma_space, sigma_range,
      options.radius.value_or(-1), static_cast<int>(options.window),
      static_cast<int>(options.distance), options.missing, options.fill_missing,
      static_cast<int>(options.border), options.fill);
}

/// Checks what `attempt` writes on each instruction set, and returns how often it took the job.
int check_attempts(Device device, Placement placement, const Pixels& expected,
                   const std::function<bool(const View&)>& attempt) {
  int runs = 0;
  for_each_instruction_set(device, [&] {
    Placed output(expected.type, expected.shape, placement, 64, device);
    if (!attempt(output.view())) return;
    ++runs;
    EXPECT_TRUE(same_pixels(pixels_of(output.view()), expected));
    EXPECT_TRUE(output.sentinels_are_intact());
  });
  return runs;
}

void check_against(Device device, const Case& test, const Pixels& expected) {
  const Filter& filter = test.filter;
  const Kernel kernel = test.kernel ? *test.kernel : Kernel(filter.taps, filter.kernel);
  SCOPED_TRACE(describe(test, kernel));
  const Image input = image_of(test.input, device);
  const Image result = filter.flip ? convolve(input, kernel, filter.options)
                                   : correlate(input, kernel, filter.options);
  ASSERT_TRUE(same_pixels(pixels_of(result), expected)) << "from the public call";
  check_forced(device, test,
               stencil_of(kernel, filter.flip ? Direction::convolve : Direction::correlate),
               expected);
}

}  // namespace

void require(Device device) {
  try {
    synchronize(device);
  } catch (const Error& error) {
    const char* required = std::getenv("PIXKERN_REQUIRE_GPU");
    if (required != nullptr && std::string_view(required) == "1") FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
}

void for_each_instruction_set(Device device, const std::function<void()>& run) {
  if (device != Device::cpu()) {
    run();
    return;
  }
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    run();
  }
  hwy::SetSupportedTargetsForTest(0);
}

void check(Device device, const Case& test) {
  check_against(device, test, reference::apply(test.filter, test.input));
}

void check(Device device, const Case& test, const std::vector<double>& expected) {
  const Pixels defined = reference::apply(test.filter, test.input);
  const Pixels stated = {defined.shape, expected, defined.type};
  ASSERT_TRUE(same_pixels(stated, defined)) << "from the reference";
  check_against(device, test, stated.type == PixelType::float32 ? defined : stated);
}

void check_forced(Device device, const Case& test, const Stencil& stencil, const Pixels& expected) {
  Placed placed_input(test.input, test.input_placement, device);
  const View input = placed_input.view();
  const Backend& backend = backend_for(device);
  const auto plan = [&](const View& output) {
    return plan_correlation(stencil, input, output, test.filter.options);
  };
  Placed sample(expected.type, expected.shape, test.output_placement, 0, device);
  int runs = 0;
  const Correlation job = plan(sample.view());
  std::vector<Algorithm> algorithms = backend.algorithms(job);
  // It is not ranked where it could not win.
  if (job.may_transform() && std::ranges::count(algorithms, Algorithm::fft) == 0)
    algorithms.push_back(Algorithm::fft);
  for (const Algorithm algorithm : algorithms) {
    SCOPED_TRACE(fmt::format("algorithm {}", static_cast<int>(algorithm)));
    runs += check_attempts(device, test.output_placement, expected, [&](const View& output) {
      return backend.try_correlate(plan(output), algorithm);
    });
  }
  EXPECT_GT(runs, 0);
  EXPECT_TRUE(same_pixels(pixels_of(input), test.input)) << "the input changed";
}

void check_bilateral(Device device, const BilateralCase& test) {
  SCOPED_TRACE(describe(test));
  const reference::BilateralFilter& filter = test.filter;
  const Pixels expected = reference::apply(filter, test.input);
  Placed input(test.input, test.input_placement, device);
  BilateralOptions options = filter.options;
  std::optional<Placed> guide;
  if (filter.guide)
    options.guide = guide.emplace(*filter.guide, test.input_placement, device).view();
  const Image result = bilateral(input.view(), filter.sigma_space, filter.sigma_range, options);
  ASSERT_TRUE(same_pixels(pixels_of(result), expected)) << "from the public call";

  const BilateralCall call(result.format(), filter.sigma_space, filter.sigma_range, options);
  for (const Weighing weighing : kWeighings) {
    SCOPED_TRACE(fmt::format("weighing {}", static_cast<int>(weighing)));
    const int runs =
        check_attempts(device, test.output_placement, expected, [&](const View& output) {
          return backend_for(device).try_bilateral(call.job(input.view(), output), weighing, {});
        });
    EXPECT_TRUE(runs > 0 || weighing != Weighing::gathered);
  }
  EXPECT_TRUE(same_pixels(pixels_of(input.view()), test.input)) << "the input changed";
}

testing::AssertionResult same_pixels(const Pixels& actual, const Pixels& expected) {
  const Shape& shape = expected.shape;
  if (actual.shape != shape || actual.samples.size() != expected.samples.size() ||
      actual.type != expected.type) {
    return testing::AssertionFailure() << fmt::format(
               "{} {} samples in {}, not {} {} in {}", actual.samples.size(), name_of(actual.type),
               pixkern::describe(actual.shape), expected.samples.size(), name_of(expected.type),
               pixkern::describe(shape));
  }
  const auto [got, wanted] =
      std::ranges::mismatch(actual.samples, expected.samples, [&](double a, double b) {
        if (a == 0 && b == 0 && expected.tolerance == 0) return !std::signbit(a) || std::signbit(b);
        return a == b || std::abs(a - b) <= expected.tolerance || (std::isnan(a) && std::isnan(b));
      });
  if (got == actual.samples.end()) return testing::AssertionSuccess();
  const auto index = got - actual.samples.begin();
  return testing::AssertionFailure() << fmt::format(
             "sample {} of row {} is {}, not within {} of {}", index % shape.row_samples(),
             index / shape.row_samples(), *got, expected.tolerance, *wanted);
}

Pixels row_of(std::vector<double> samples, PixelType type) {
  return {{std::ssize(samples), 1}, std::move(samples), type};
}

Pixels flat(Shape shape, double value, PixelType type) {
  return {shape, std::vector<double>(shape.samples(), value), type};
}

Pixels pixels_of(ConstView view) {
  const Image host(view, Device::cpu());
  return with_pixel(view.type, [&]<class Pixel>(Pixel) {
    const auto* first = host.view().row<Pixel>(0);
    return Pixels{view.shape, {first, first + view.shape.samples()}, view.type};
  });
}

Image image_of(const Pixels& pixels, Device device) {
  Image host(pixels.type, pixels.shape);
  with_pixel(pixels.type, [&]<class Pixel>(Pixel) {
    std::ranges::copy(pixels.samples, host.view().row<Pixel>(0));
  });
  return host.to(device);
}

Pixels planes_of(const Pixels& pixels) {
  const auto [width, height, channels, batch] = pixels.shape;
  Pixels planes = pixels;
  planes.shape = {width, height, 1, batch * channels};
  const std::int64_t area = width * height;
  for (std::int64_t i = 0; i < pixels.shape.samples(); ++i) {
    const std::int64_t pixel = i / channels;
    planes.samples[(pixel / area * channels + i % channels) * area + pixel % area] =
        pixels.samples[i];
  }
  return planes;
}

Table filled(int width, int height, double tap) {
  return {static_cast<std::size_t>(height), std::vector<double>(width, tap)};
}

Table outer_product(const std::vector<double>& row, const std::vector<double>& column) {
  Table table(column.size(), row);
  for (std::size_t y = 0; y < column.size(); ++y) {
    for (double& tap : table[y]) tap *= column[y];
  }
  return table;
}

Pixels Random::pixels(Shape shape, PixelType type) {
  const auto [lowest, highest] = reference::range_of(type);
  Pixels noise = flat(shape, 0, type);
  for (double& sample : noise.samples) {
    sample = type == PixelType::float32 ? static_cast<float>(real(-1000, 1000))
                                        : std::floor(real(lowest, highest + 1));
  }
  return noise;
}

std::vector<double> Random::taps(int count, int low, int high) {
  std::vector<double> values(count);
  for (double& value : values) value = between(low, high);
  return values;
}

std::vector<double> Random::reals(int count, double low, double high) {
  std::vector<double> values(count);
  for (double& value : values) value = real(low, high);
  return values;
}

Table Random::table(int width, int height, int low, int high) {
  Table rows(height);
  for (auto& row : rows) row = taps(width, low, high);
  return rows;
}

}  // namespace pixkern::test
