// Exact sums over a box that slides down a plane of bytes.
#pragma once

#include <cstdint>

#include "cpu/match/kernels.hpp"
#include "cpu/tiles.hpp"

namespace pixkern::cpu {

/// Rows of uint8 or uint16 values, `pitch` of them apart.
template <class Value>
struct PlaneView {
  static constexpr PixelType kType = sizeof(Value) == 1 ? PixelType::uint8 : PixelType::uint16;

  /// It needs no buffer, but a RowRing offers one.
  const Value* row(int y, void* /*buffer*/ = nullptr) const { return data + y * pitch; }

  const Value* data;
  std::ptrdiff_t pitch;
};

enum class Summand { value, square };

class BoxSums {
 public:
  /// For rows of `count` boxes, from the top of the plane.
  BoxSums(PlaneView<std::uint8_t> plane, int width, int height, int count,
          Summand summand = Summand::value)
      : plane_(plane),
        summand_(summand),
        width_(width),
        height_(height),
        samples_(count + width - 1) {
    for (int y = 0; y < height - 1; ++y) slide_down(plane_.row(y), nullptr);
  }

  /// The next row's sums, which last until the next call.
  const std::int32_t* next() {
    slide_down(plane_.row(y_ + height_ - 1), y_ > 0 ? plane_.row(y_ - 1) : nullptr);
    ++y_;
    kernels_.running.slide_along(columns_, 1, width_, samples_, rows_[1]);
    return rows_[1] + width_ - 1;
  }

 private:
  void slide_down(const std::uint8_t* entering, const std::uint8_t* leaving) {
    summand_ == Summand::square
        ? slide_squares_(entering, leaving, samples_, columns_)
        : kernels_.running.slide_down(PixelType::uint8, entering, leaving, samples_, columns_);
  }

  const RowKernels& kernels_ = row_kernels();
  const decltype(ByteKernels::slide_squares) slide_squares_ = match_kernels().bytes.slide_squares;
  PlaneView<std::uint8_t> plane_;
  Summand summand_;
  int width_;
  int height_;
  int samples_;
  int y_ = 0;
  Rows<std::int32_t> rows_{2, round_up(width_, 16) + samples_ + kernels_.block};
  /// They follow a box of zeros.
  std::int32_t* columns_ = rows_[0] + round_up(width_, 16);
};

}  // namespace pixkern::cpu
