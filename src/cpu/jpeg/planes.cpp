// Shares the rows of planes and pictures among threads.
#include <algorithm>
#include <cstring>
#include <vector>

#include "cpu/jpeg/jpeg.hpp"
#include "cpu/jpeg/kernels.hpp"
#include "cpu/parallel.hpp"
#include "cpu/tiles.hpp"

namespace pixkern::cpu {
namespace {

using jpeg::kBlockSide;
using Byte = std::uint8_t;

/// Each thread calls `start()` once, and the function that it gets with its (picture, row)s.
void for_each_row(std::int64_t pictures, std::int64_t rows, std::int64_t samples, auto start) {
  constexpr double kStepsPerSample = 4;
  const int threads = threads_for(kStepsPerSample * static_cast<double>(samples));
  const std::int64_t total = pictures * rows;
  const std::int64_t shares = std::min<std::int64_t>(total, threads == 1 ? 1 : 4 * threads);
  parallel_for(shares, threads, [&](std::int64_t share) {
    auto work = start();
    for (std::int64_t row = share * total / shares; row < (share + 1) * total / shares; ++row)
      work(static_cast<int>(row / rows), static_cast<int>(row % rows));
  });
}

template <class Void>
auto block_row(const BasicView<Void>& plane, int image, int row) {
  const int top = row * kBlockSide;
  return BlockRow{plane.row(top, image), plane.row_stride, static_cast<int>(plane.shape.width),
                  std::min(kBlockSide, static_cast<int>(plane.shape.height) - top)};
}

template <class Value>
Channels<Value> planar_row(const Raster<Value>& raster, int picture, int y) {
  return {{raster.at(picture, y, 0, 0), raster.at(picture, y, 0, 1), raster.at(picture, y, 0, 2)}};
}

Channels<const Byte> to_read(const Channels<Byte>& row) {
  return {{row.rows[0], row.rows[1], row.rows[2]}};
}

/// Scratch memory for a few rows of three channels.
class Strip {
 public:
  Strip(int width, int rows) : stride_(round_up(width, 64)), bytes_(3 * stride_ * rows) {}

  std::int64_t stride() const { return 3 * stride_; }
  Channels<Byte> row(int y) {
    Byte* first = bytes_.data() + y * stride();
    return {{first, first + stride_, first + 2 * stride_}};
  }

 private:
  std::int64_t stride_;
  std::vector<Byte> bytes_;
};

/// Takes one row of MCUs at a time from pixels to components.
class Splitter {
 public:
  explicit Splitter(const jpeg::Split& job)
      : job_(job),
        pixels_(job.pictures.raster()),
        sampling_(job.pictures.sampling),
        padded_width_(job.pictures.mcus_across() * kBlockSide * sampling_.across),
        rgb_(padded_width_, 1),
        full_(padded_width_, kBlockSide * sampling_.down),
        halved_(padded_width_ / 2, kBlockSide) {}

  void operator()(int picture, int mcu_row) {
    if (job_.is_lossy()) use_quality(job_.pictures.quantisation.quality_of(picture));
    if (pixels_.channels == 1) {
      emit(block_row(job_.pictures.view, picture, mcu_row), 0, picture, mcu_row);
      return;
    }
    const int top = mcu_row * kBlockSide * sampling_.down;
    const int rows = std::min(kBlockSide * sampling_.down, job_.pictures.height() - top);
    for (int y = 0; y < rows; ++y) convert(picture, top + y, full_.row(y));
    for (int y = 0; y < rows; y += kBlockSide) {
      emit({full_.row(y).rows[0], full_.stride(), job_.pictures.width(), rows - y}, 0, picture,
           (top + y) / kBlockSide);
    }
    for (int component = 1; component < sampling_.components; ++component)
      emit(chroma(component, rows), component, picture, mcu_row);
  }

 private:
  void use_quality(int quality) {
    if (quality == quality_) return;
    quality_ = quality;
    for (int table = 0; table < 2; ++table) {
      for (int i = 0; i < jpeg::kBlockArea; ++i)
        tables_[table].set(i, job_.pictures.quantisation.bases.step(table, i, quality));
    }
  }

  void convert(int picture, int y, const Channels<Byte>& to) {
    const int width = job_.pictures.width();
    if (!pixels_.is_planar())
      kernels_.deinterleave(pixels_.at(picture, y, 0, 0), width, rgb_.row(0));
    kernels_.to_ycbcr(pixels_.is_planar() ? planar_row(pixels_, picture, y) : to_read(rgb_.row(0)),
                      width, to);
    for (Byte* row : to.rows) std::fill(row + width, row + padded_width_, row[width - 1]);
  }

  BlockRow<const Byte> chroma(int component, int rows) {
    const auto full = [&](int y) { return full_.row(std::min(y, rows - 1)).rows[component]; };
    if (sampling_.across == 1) return {full(0), full_.stride(), padded_width_, rows};
    const int down = sampling_.down;
    for (int y = 0; y * down < rows; ++y) {
      kernels_.downsample(full(y * down), full(y * down + down - 1), sampling_, padded_width_ / 2,
                          halved_.row(y).rows[0]);
    }
    return {halved_.row(0).rows[0], halved_.stride(), padded_width_ / 2, divide_up(rows, down)};
  }

  void emit(const BlockRow<const Byte>& from, int component, int picture, int row) const {
    kernels_.degrade(from, job_.is_lossy() ? &tables_[std::min(component, 1)] : nullptr,
                     block_row(job_.components[component], picture, row));
  }

  const jpeg::Split& job_;
  JpegKernels kernels_ = JpegKernels::chosen();
  InputRaster pixels_;
  jpeg::Sampling sampling_;
  int padded_width_;
  int quality_ = 0;
  jpeg::Steps tables_[2] = {};
  Strip rgb_;
  Strip full_;
  Strip halved_;
};

/// Makes one row of pixels at a time.
class Merger {
 public:
  explicit Merger(const jpeg::Merge& job)
      : job_(job),
        pixels_(job.raster()),
        width_(static_cast<int>(job.output.shape.width)),
        rule_(job.sampling, width_, job.output.shape.height),
        strip_(width_ + 1, 2) {}

  void operator()(int picture, int y) {
    const Channels<const Byte> from = {
        {job_.components[0].row(y, picture), chroma(1, picture, y), chroma(2, picture, y)}};
    const Channels<Byte> rgb =
        pixels_.is_planar() ? planar_row(pixels_, picture, y) : strip_.row(1);
    kernels_.to_rgb(from, width_, rgb);
    if (!pixels_.is_planar())
      kernels_.interleave(to_read(rgb), width_, pixels_.at(picture, y, 0, 0));
  }

 private:
  const Byte* chroma(int component, int picture, int y) {
    Byte* made = strip_.row(0).rows[component];
    if (job_.sampling.components == 1) return static_cast<Byte*>(std::memset(made, 128, width_));
    const View& plane = job_.components[component];
    if (job_.sampling.across == 1) return plane.row(y, picture);
    kernels_.upsample(plane.row(rule_.nearest_row(y), picture),
                      plane.row(rule_.far_row(y), picture), rule_, made);
    return made;
  }

  const jpeg::Merge& job_;
  JpegKernels kernels_ = JpegKernels::chosen();
  OutputRaster pixels_;
  int width_;
  jpeg::Upsampling rule_;
  Strip strip_;
};

}  // namespace

void transform_blocks(const jpeg::BlockTransform& job) {
  const JpegKernels kernels = JpegKernels::chosen();
  const auto transform = [&](int image, int row) {
    if (job.is_forward()) {
      kernels.forward(block_row(job.input, image, row), job.table,
                      job.output.row<std::int16_t>(row, image));
    } else {
      kernels.inverse(job.input.row<std::int16_t>(row, image), job.table,
                      block_row(job.output, image, row));
    }
  };
  const Shape& blocks = job.is_forward() ? job.output.shape : job.input.shape;
  for_each_row(blocks.batch, blocks.height, blocks.samples(), [&] { return transform; });
}

void split_components(const jpeg::Split& job) {
  const jpeg::Pictures& pictures = job.pictures;
  for_each_row(pictures.count(), pictures.mcus_down(), pictures.view.shape.samples(),
               [&] { return Splitter(job); });
}

void merge_components(const jpeg::Merge& job) {
  const Shape& shape = job.output.shape;
  for_each_row(job.components[0].shape.batch, shape.height, shape.samples() / 2,
               [&] { return Merger(job); });
}

}  // namespace pixkern::cpu
