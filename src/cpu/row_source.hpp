#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/border.hpp"
#include "core/correlation.hpp"

namespace pixkern::cpu {

/// Serves the same range of samples from any row of an input image, borders included.
class RowSource {
 public:
  /// The samples from `first` on: `count` are right, and `readable` may be read.
  RowSource(const Correlation& job, std::int64_t image, int first, int count, int readable)
      : job_(job),
        image_(image),
        first_(first),
        inside_begin_(std::clamp(-first, 0, count)),
        inside_end_(std::clamp(row_samples() - first, inside_begin_, count)),
        needs_buffer_(first < 0 || first + readable > row_samples()),
        buffer_(readable, job.fill) {
    if (job.border == Border::constant) return;
    const Axis axis = job.x_axis();
    const auto add_folds = [&](int begin, int end) {
      for (int to = begin; to < end; ++to) {
        folds_.push_back({to, axis.fold_sample(first + to, job.input.shape.channels)});
      }
    };
    add_folds(0, inside_begin_);
    add_folds(inside_end_, count);
  }

  /// Valid until the next call.
  const std::uint8_t* row(int y) {
    const int folded = job_.y_axis().fold(y);
    std::uint8_t* buffer = buffer_.data();
    if (folded == kFilled) {
      std::fill(buffer + inside_begin_, buffer + inside_end_, job_.fill);
      return buffer;
    }
    const std::uint8_t* samples = job_.input.row(folded, image_);
    if (!needs_buffer_) return samples + first_;
    std::copy_n(samples + (first_ + inside_begin_), inside_end_ - inside_begin_,
                buffer + inside_begin_);
    for (const auto [to, from] : folds_) buffer[to] = samples[from];
    return buffer;
  }

 private:
  struct Fold {
    int to;
    int from;
  };

  int row_samples() const { return static_cast<int>(job_.input.shape.row_samples()); }

  const Correlation& job_;
  std::int64_t image_;
  int first_;
  int inside_begin_;
  int inside_end_;
  bool needs_buffer_;
  std::vector<std::uint8_t> buffer_;
  std::vector<Fold> folds_;
};

}  // namespace pixkern::cpu
