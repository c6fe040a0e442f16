// The passes of a two-dimensional transform, over one image.
//
// FFTW is fastest on contiguous lines in the cache, so each row, and each block of columns, goes
// through a small buffer. One plan then serves every line of a pass, and the bits depend on neither
// the threads nor the views' alignment.
#pragma once

#include <functional>

#include <pixkern/image.hpp>

#include "cpu/line_transform.hpp"

namespace pixkern::cpu {

struct Pass {
  const LineTransform& transform;
  ConstView input;
  int threads;
};

void widen_to_complex(const ConstView& pixels, const View& output);

/// From real or complex pixels.
void rows_to_complex(const Pass& pass, const View& output);
/// From real pixels to the first half of each row's spectrum.
void rows_to_half(const Pass& pass, const View& output);
/// And back. The input lacks the half's last column, and each of its rows may lie in the output's.
void rows_from_half(const Pass& pass, const ConstView& last_column, const View& output);

/// Adjacent columns, transformed. They are counted in samples: channels are simply more columns.
struct ColumnBlock {
  /// Two cache lines of each row.
  static constexpr int kMaxColumns = 16;

  const Complex64& at(int column, int y) const { return lines[column * stride + y]; }
  void store(const View& output, float scale) const;

  const Complex64* lines;
  std::int64_t stride;
  int first;
  int columns;
};

void transform_columns(const Pass& pass, const std::function<void(const ColumnBlock&)>& use);

}  // namespace pixkern::cpu
