// Part of a picture's row as planes of floats, on its way in or out.
#pragma once

#include <algorithm>

#include "cpu/bilateral_kernels.hpp"
#include "cpu/tiles.hpp"

namespace pixkern::cpu {

class PlanarRow {
 public:
  /// Holds up to `columns`.
  PlanarRow(const Bilateral& job, const BilateralKernels& kernels, int picture, int columns)
      : job_(job),
        kernels_(kernels),
        picture_(picture),
        planes_(kMaxChannels, columns + kSlack),
        interleaved_(1, kMaxChannels * (columns + kSlack)) {}

  /// Reads `count` columns from (x, y), borders included.
  void read(const InputRaster& raster, int x, int y, int count) {
    channels_ = raster.channels;
    const int row = job_.y_axis.fold(y);
    const int begin = row == kFilled ? count : std::clamp(-x, 0, count);
    const int end = std::clamp(job_.width - x, begin, count);
    if (begin < end) read_inside(raster, x, row, begin, end - begin);
    const auto read_border = [&](int first, int last) {
      for (int column = first; column < last; ++column) {
        const int folded = row == kFilled ? kFilled : job_.x_axis.fold(x + column);
        for (int c = 0; c < channels_; ++c)
          planes_[c][column] =
              folded == kFilled ? job_.fill : raster.value(picture_, row, folded, c);
      }
    };
    read_border(0, begin);
    read_border(end, count);
  }

  /// The channels from `first` on; the last stands for those past it.
  Planes planes(int first, int column = 0) const {
    Planes result;
    for (int c = 0; c < kMaxChannels; ++c)
      result[c] = planes_[std::min(first + c, channels_ - 1)] + column;
    return result;
  }

  /// Writes other planes to the output.
  void write(const Planes& results, int x, int y, int count) {
    const OutputRaster& output = job_.output;
    const auto finish = [&](const float* samples, int length, int channel) {
      void* const pixels = output.at(picture_, y, x, channel);
      if (output.type == PixelType::uint8 && length >= row_kernels().block) {
        // A filter of one tap has the faster way to bytes, which needs no test for NaN.
        static constexpr std::array kOne = {1.0F};
        floats_.filter_row(samples, kOne, 1, 0, {length, job_.last_step.divider}, pixels);
      } else {
        floats_.finish(samples, length, job_.last_step, output.type, pixels);
      }
    };
    if (output.is_planar()) {
      for (int c = 0; c < output.channels; ++c) finish(results[c], count, c);
    } else {
      kernels_.merge(results, output.channels, count, interleaved_[0]);
      finish(interleaved_[0], count * output.channels, 0);
    }
  }

 private:
  void read_inside(const InputRaster& raster, int x, int y, int column, int count) {
    const auto widen = [&](int channel, int length, float* to) {
      floats_.widen(raster.type, raster.at(picture_, y, x + column, channel), length, to);
    };
    if (raster.is_planar()) {
      for (int c = 0; c < channels_; ++c) widen(c, count, planes_[c] + column);
    } else {
      widen(0, count * channels_, interleaved_[0]);
      kernels_.split(interleaved_[0], channels_, count, planes(0, column));
    }
  }

  const Bilateral& job_;
  const BilateralKernels& kernels_;
  const SumKernels<float>& floats_ = row_kernels().of<float>();
  int picture_;
  int channels_ = 1;
  Rows<float> planes_;
  Rows<float> interleaved_;
};

}  // namespace pixkern::cpu
