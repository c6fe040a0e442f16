// The samples under a rectangle of windows, in one plain form whatever the image's.
#pragma once

#include <algorithm>
#include <type_traits>

#include "core/matching.hpp"
#include "cpu/tiles.hpp"

namespace pixkern::cpu {

/// A plane for each channel, with zeros outside the image.
template <class Value>
class Patch {
 public:
  /// It has room for so many windows, and for the vector loops to read past them.
  Patch(const Matching& job, int most_across, int most_down, Contents contents = Contents::zeros)
      : job_(job),
        plane_rows_(most_down + job.height() - 1),
        rows_(job.channels() * plane_rows_ + kSpareRows,
              most_across + job.width() - 1 + row_kernels().block, contents) {}

  /// Its rows are then to be loaded.
  void move_to(const Tile& tile) { windows_ = tile; }

  void load(const Tile& tile) {
    move_to(tile);
    for (int y = 0; y < height(); ++y) load_row(y);
  }

  void load_row(int y) const {
    const int left = job_.left + windows_.x;
    const int from_y = job_.top + windows_.y + y;
    const bool is_inside = from_y >= 0 && from_y < job_.input.shape.height;
    const int first = is_inside ? std::clamp(-left, 0, width()) : 0;
    const auto end = static_cast<int>(
        is_inside ? std::clamp<std::int64_t>(job_.input.shape.width - left, first, width()) : 0);
    for (int channel = 0; channel < job_.channels(); ++channel) {
      Value* to = row(channel, y);
      std::fill(to, to + first, 0);
      std::fill(to + end, to + width(), 0);
      if (first == end) continue;
      gather(pictures_.at(static_cast<int>(windows_.image), from_y, left + first, channel),
             end - first, to + first);
    }
  }

  const Tile& windows() const { return windows_; }
  int width() const { return windows_.samples + job_.width() - 1; }
  int height() const { return windows_.rows + job_.height() - 1; }

  Value* row(int channel, int y) const { return rows_[channel * plane_rows_ + y]; }
  std::ptrdiff_t pitch() const { return rows_[1] - rows_[0]; }

  /// Where a row will come from, as whole pixels of one plane, and where a row of scores will go.
  Upcoming upcoming_samples(int y) const {
    const int channels = job_.input.shape.channels;
    const auto row = upcoming(job_.input, windows_.image * (job_.channels() / channels),
                              job_.top + windows_.y + y, (job_.left + windows_.x) * channels);
    return {row.samples, row.sample_bytes * channels};
  }
  Upcoming upcoming_scores(int y) const {
    return upcoming(job_.output, windows_.image, windows_.y + y, windows_.x);
  }

  /// The scores of a row of its windows.
  float* scores(int y) const {
    return job_.output.row<float>(windows_.y + y, windows_.image) + windows_.x;
  }

 private:
  /// A RowRing reads rows in pairs.
  static constexpr int kSpareRows = 2;

  void gather(const void* from, int count, Value* to) const {
    const std::ptrdiff_t spacing = job_.input.shape.channels;
    const auto copy = [=]<class Pixel>(Pixel) {
      const auto* samples = static_cast<const Pixel*>(from);
      for (int x = 0; x < count; ++x) to[x] = samples[x * spacing];
    };
    if constexpr (std::is_same_v<Value, double>) {
      spacing == 1 ? row_kernels().of<double>().widen(job_.input.type, from, count, to)
                   : with_pixel(job_.input.type, copy);
    } else if (spacing == 1) {
      std::copy_n(static_cast<const Value*>(from), count, to);
    } else {
      copy(Value{});
    }
  }

  const Matching& job_;
  const InputRaster pictures_ = job_.pictures();
  int plane_rows_;
  Rows<Value> rows_;
  Tile windows_ = {};
};

}  // namespace pixkern::cpu
