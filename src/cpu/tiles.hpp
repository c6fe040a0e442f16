// Cutting an output into tasks, and the rows that a task works in.
#pragma once

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>

#include "core/correlation.hpp"
#include "core/fail.hpp"
#include "cpu/row_kernels.hpp"

namespace pixkern::cpu {

/// An output rectangle; `x` and `samples` count samples, not pixels.
struct Tile {
  std::int64_t image;
  int x;
  int y;
  int samples;
  int rows;
};

/// The threads that `steps` vector steps are worth.
int threads_for(double steps);

/// Calls `run` for tiles about `widest` samples wide, on as many threads as `steps_per_sample` is
/// worth. Each tile loads the kernel's height again, so it is kept tall beside that.
void for_each_tile(const Shape& shape, int kernel_height, int widest, double steps_per_sample,
                   const std::function<void(const Tile&)>& run);

/// As NumPy does. Small pages each fault when first written, and a walk down a column misses the
/// TLB at every row.
void prefer_huge_pages(std::uint8_t* memory, std::int64_t bytes);

/// For large scratch that is written before it is read. Zeroing it would be a serial pass, and
/// would fetch pages that may never be needed.
enum class Contents { zeros, unset };

/// Rows that start on cache lines.
template <class Value>
class Rows {
 public:
  Rows(int rows, std::integral auto length, Contents contents = Contents::zeros)
      : stride_(round_up<std::int64_t>(length, 16)),
        bytes_(hwy::AllocateAligned<std::uint8_t>(rows * stride_ * sizeof(Value))) {
    if (!bytes_) fail<Error::Kind::memory>("cpu: no memory for {} rows of {} sums", rows, length);
    prefer_huge_pages(bytes_.get(), rows * stride_ * sizeof(Value));
    if (contents == Contents::zeros) std::fill_n((*this)[0], rows * stride_, 0);
  }

  Value* operator[](int row) const {
    return reinterpret_cast<Value*>(bytes_.get()) + row * stride_;
  }

 private:
  std::int64_t stride_;
  hwy::AlignedFreeUniquePtr<std::uint8_t[]> bytes_;
};

/// Calls `move(x, sample)` for one channel of a row. Grey is apart so that it becomes vector code.
void for_each_sample(const Shape& shape, int channel, auto move) {
  const std::int64_t width = shape.width;
  const int channels = shape.channels;
  if (channels == 1) {
    for (std::int64_t x = 0; x < width; ++x) move(x, x);
  } else {
    for (std::int64_t x = 0; x < width; ++x) move(x, x * channels + channel);
  }
}

/// A tile's part of a row, or of the nearest one that the image has.
inline Upcoming upcoming(const ConstView& view, std::int64_t image, int y, int x) {
  const int size = size_of(view.type);
  const std::int64_t row = std::clamp<std::int64_t>(y, 0, view.shape.height - 1);
  return {view.row(row, image) + size * std::clamp<std::int64_t>(x, 0, view.shape.row_samples()),
          size};
}

}  // namespace pixkern::cpu
