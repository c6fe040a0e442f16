#include "cpu/transform_passes.hpp"

#include <algorithm>
#include <utility>

#include "core/pixel_type.hpp"
#include "cpu/complex_plane.hpp"
#include "cpu/parallel.hpp"

namespace pixkern::cpu {
namespace {

using Buffer = ComplexPlane<float>;

/// Calls `work(first, end)` for pieces of `count` lines in whole `unit`s, a few for each thread.
void share(std::int64_t count, int unit, int threads, auto work) {
  const std::int64_t pieces = threads == 1 ? 1 : 4 * threads;
  const auto each = round_up<std::int64_t>(divide_up(count, pieces), unit);
  parallel_for(divide_up(count, each), threads, [&](std::int64_t piece) {
    work(static_cast<int>(piece * each), static_cast<int>(std::min((piece + 1) * each, count)));
  });
}

void read_bins(const ConstView& image, int y, int channel, Complex64* line) {
  for_each_sample(image.shape, channel, [line, row = image.row<Complex64>(y)](auto x, auto sample) {
    line[x] = row[sample];
  });
}

void write_bins(const Complex64* line, const View& image, int y, int channel) {
  for_each_sample(image.shape, channel, [line, row = image.row<Complex64>(y)](auto x, auto sample) {
    row[sample] = line[x];
  });
}

/// Row `y` gives the real parts and, if `is_paired`, the next row the imaginary ones.
void read_pixels(const ConstView& image, int y, bool is_paired, int channel, Complex64* line) {
  with_pixel(image.type, [&]<class Pixel>(Pixel) {
    const Pixel* first = image.row<Pixel>(y);
    if (!is_paired) {
      for_each_sample(image.shape, channel,
                      [=](auto x, auto sample) { line[x] = static_cast<float>(first[sample]); });
      return;
    }
    for_each_sample(
        image.shape, channel, [=, second = image.row<Pixel>(y + 1)](auto x, auto sample) {
          line[x] = {static_cast<float>(first[sample]), static_cast<float>(second[sample])};
        });
  });
}

/// Calls `work(buffer, y, channel)` for every `step`th row, with a buffer of three lines.
void for_each_row(const Pass& pass, int step, auto work) {
  share(pass.input.shape.height, step, pass.threads, [&](int first, int end) {
    const Buffer buffer(3, pass.transform.room());
    for (int y = first; y < end; y += step) {
      for (int channel = 0; channel < pass.input.shape.channels; ++channel)
        work(buffer, y, channel);
    }
  });
}

/// Calls `move(row, y)` for a block's part of each row. Rows lie too far apart for the hardware to
/// foresee them.
template <class Void>
void walk_down(const BasicView<Void> view, int first, int columns, auto move) {
  constexpr int kRowsAhead = 16;
  const auto height = static_cast<int>(view.shape.height);
  for (int y = 0; y < height; ++y) {
    const Complex64* ahead =
        view.template row<Complex64>(std::min(y + kRowsAhead, height - 1)) + first;
    __builtin_prefetch(ahead);
    __builtin_prefetch(ahead + columns / 2);
    __builtin_prefetch(ahead + columns - 1);
    move(view.template row<Complex64>(y) + first, y);
  }
}

}  // namespace

void widen_to_complex(const ConstView& pixels, const View& output) {
  Shape samples = pixels.shape;
  samples.width *= std::exchange(samples.channels, 1);
  const ConstView rows(pixels.data, pixels.type, samples, pixels.device, pixels.row_stride);
  for (int y = 0; y < samples.height; ++y) read_pixels(rows, y, false, 0, output.row<Complex64>(y));
}

void rows_to_complex(const Pass& pass, const View& output) {
  for_each_row(pass, 1, [&](const Buffer& buffer, int y, int channel) {
    if (is_complex(pass.input.type)) {
      read_bins(pass.input, y, channel, buffer[0]);
    } else {
      read_pixels(pass.input, y, false, channel, buffer[0]);
    }
    pass.transform.run(buffer[0], buffer[1]);
    write_bins(buffer[1], output, y, channel);
  });
}

void rows_to_half(const Pass& pass, const View& output) {
  const Shape& shape = pass.input.shape;
  for_each_row(pass, 2, [&](const Buffer& buffer, int y, int channel) {
    const bool is_paired = y + 1 < shape.height;
    read_pixels(pass.input, y, is_paired, channel, buffer[0]);
    pass.transform.run(buffer[0], buffer[1]);
    const auto width = static_cast<int>(shape.width);
    if (is_paired && shape.channels == 1) {
      split_spectra(buffer[1], width, output.row<Complex64>(y), output.row<Complex64>(y + 1));
    } else {
      split_spectra(buffer[1], width, buffer[0], buffer[2]);
      write_bins(buffer[0], output, y, channel);
      if (is_paired) write_bins(buffer[2], output, y + 1, channel);
    }
  });
}

void rows_from_half(const Pass& pass, const ConstView& last_column, const View& output) {
  const Shape& shape = output.shape;
  const int channels = shape.channels;
  share(shape.height, 2, pass.threads, [&](int top, int end) {
    // A line for each channel of two rows, and one more.
    const Buffer buffer(2 * channels + 1, pass.transform.room());
    Complex64* joined = buffer[2 * channels];
    for (int y = top; y < end; y += 2) {
      // An odd last row is paired with itself.
      const int rows[] = {y, std::min(y + 1, end - 1)};
      for (int line = 0; line < 2 * channels; ++line) {
        const int row = rows[line % 2];
        read_bins(pass.input, row, line / 2, buffer[line]);
        read_bins(last_column, row, line / 2, buffer[line] + pass.input.shape.width);
      }
      for (int channel = 0; channel < channels; ++channel) {
        Complex64* line = buffer[2 * channel];
        join_spectra(line, buffer[2 * channel + 1], static_cast<int>(shape.width), joined);
        pass.transform.run(joined, line);
        for_each_sample(shape, channel,
                        [line, first = output.row<float>(rows[0]),
                         second = output.row<float>(rows[1])](auto x, auto sample) {
                          second[sample] = line[x].imag();
                          first[sample] = line[x].real();
                        });
      }
    }
  });
}

void ColumnBlock::store(const View& output, float scale) const {
  walk_down(output, first, columns, [*this, scale](Complex64* row, int y) {
    for (int column = 0; column < columns; ++column) row[column] = at(column, y) * scale;
  });
}

void transform_columns(const Pass& pass, const std::function<void(const ColumnBlock&)>& use) {
  constexpr int kColumns = ColumnBlock::kMaxColumns;
  share(pass.input.shape.row_samples(), kColumns, pass.threads, [&](int first, int end) {
    // Each line's transform takes the place of the line before it.
    const Buffer buffer(std::min(kColumns, end - first) + 1, pass.transform.room());
    for (int x = first; x < end; x += kColumns) {
      const int columns = std::min(kColumns, end - x);
      walk_down(pass.input, x, columns,
                [columns, lines = buffer[1], stride = buffer.pitch()](const Complex64* row, int y) {
                  for (int column = 0; column < columns; ++column)
                    lines[column * stride + y] = row[column];
                });
      for (int column = 0; column < columns; ++column)
        pass.transform.run(buffer[column + 1], buffer[column]);
      use({buffer[0], buffer.pitch(), x, columns});
    }
  });
}

}  // namespace pixkern::cpu
