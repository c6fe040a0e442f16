// Two-dimensional transforms, as a pass over the rows and a pass over the columns. Of real pixels
// only half the columns are transformed.
#include <cstdlib>
#include <functional>
#include <optional>

#include "cpu/fourier.hpp"
#include "cpu/parallel.hpp"
#include "cpu/tiles.hpp"
#include "cpu/transform_passes.hpp"

namespace pixkern::cpu {
namespace {

/// Stores `value(bin)` in a whole spectrum, and for the opposite bins too where the `transformed`
/// columns lack those. With `is_centred`, zero frequency goes to the middle.
void store_whole(const ColumnBlock& block, const View& output, std::int64_t transformed,
                 bool is_centred, auto value, auto opposite_value) {
  using Value = decltype(value(Complex64{}));
  const auto width = static_cast<int>(output.shape.width);
  const auto height = static_cast<int>(output.shape.height);
  const auto placed = [is_centred](int index, int length) {
    return is_centred ? rolled(index, length / 2, length) : index;
  };
  int own[ColumnBlock::kMaxColumns];
  int other[ColumnBlock::kMaxColumns];
  for (int i = 0; i < block.columns; ++i) {
    const int channels = output.shape.channels;
    const auto [x, channel] = std::div(block.first + i, channels);
    own[i] = placed(x, width) * channels + channel;
    other[i] = opposite(x, width) < transformed
                   ? -1
                   : placed(opposite(x, width), width) * channels + channel;
  }
  for (int y = 0; y < height; ++y) {
    auto* own_row = output.row<Value>(placed(y, height));
    auto* other_row = output.row<Value>(placed(opposite(y, height), height));
    for (int i = 0; i < block.columns; ++i) {
      const Value stored = own_row[own[i]] = value(block.at(i, y));
      if (other[i] >= 0) other_row[other[i]] = opposite_value(stored);
    }
  }
}

/// The output has room for all but the last of the transformed columns. Fresh scratch memory for
/// them would take longer to map than to fill.
void invert_half(const Transform& job, const LineTransform& across, const LineTransform& down,
                 int threads) {
  std::optional<Image> widened;
  if (!is_complex(job.input.type))
    widen_to_complex(job.input, widened.emplace(PixelType::complex64, job.input.shape));
  const ConstView spectrum = widened ? widened->view() : job.input;
  const auto invert_columns = [&](std::int64_t first, const View& to) {
    transform_columns({down, spectrum.crop(first, 0, to.shape.width, to.shape.height), threads},
                      [&](const ColumnBlock& block) { block.store(to, job.scale()); });
  };
  View most = job.output;
  most.type = PixelType::complex64;
  most.shape.width /= 2;
  Image last(most.type, {1, most.shape.height, most.shape.channels});
  if (most.shape.width > 0) invert_columns(0, most);
  invert_columns(most.shape.width, last);
  rows_from_half({across, most, threads}, last, job.output);
}

void transform_image(const Transform& job, const LineTransform& across, const LineTransform& down,
                     int threads) {
  Shape computed = job.shape();
  if (job.is_real()) computed.width = half_columns(computed.width);
  // Between the passes.
  std::optional<Image> scratch;
  const View spectrum = is_complex(job.output.type)
                            ? job.output.crop(0, 0, computed.width, computed.height)
                            : scratch.emplace(PixelType::complex64, computed).view();
  (job.is_real() ? rows_to_half : rows_to_complex)({across, job.input, threads}, spectrum);
  transform_columns({down, spectrum, threads}, [&](const ColumnBlock& block) {
    if (job.kind == Transform::Kind::log_spectrum) {
      store_whole(
          block, job.output, computed.width, true,
          [](Complex64 bin) { return log_magnitude(bin.real(), bin.imag()); }, std::identity());
    } else if (job.output.shape != computed) {
      store_whole(
          block, job.output, computed.width, false, [](Complex64 bin) { return bin; },
          [](Complex64 bin) { return std::conj(bin); });
    } else {
      block.store(spectrum, job.scale());
    }
  });
}

}  // namespace

void transform(const Transform& job) {
  constexpr double kStepsPerSample = 10;
  const Shape& shape = job.shape();
  const FftDirection direction = job.is_inverse() ? FftDirection::inverse : FftDirection::forward;
  const auto across = LineTransform::cached(static_cast<int>(shape.width), direction);
  const auto down = LineTransform::cached(static_cast<int>(shape.height), direction);
  const double steps = kStepsPerSample * static_cast<double>(shape.row_samples() * shape.height);
  const int threads = threads_for(steps * static_cast<double>(shape.batch));
  // A thread that takes whole images keeps each in its own cache between the passes.
  const int threads_each = shape.batch >= std::int64_t{4} * threads ? 1 : threads_for(steps);
  parallel_for(shape.batch, threads / threads_each, [&](std::int64_t image) {
    (job.kind == Transform::Kind::irfft2 ? invert_half : transform_image)(
        job.images(image, 1), *across, *down, threads_each);
  });
}

}  // namespace pixkern::cpu
