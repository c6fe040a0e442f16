// A tile of input bytes in shared memory, from a view of any alignment, borders included.
//
// Each row keeps the alignment that it has in global memory, so all of it that lies well inside
// the image moves as asynchronous 16-byte chunks. A table tells readers where each row starts. The
// few bytes at the image's sides are gathered one by one, so nothing outside the view is read.
#pragma once

#include <cstdint>

#include "cuda/launch.cuh"
#include "cuda/ptx.cuh"
#include "cuda/views.cuh"

namespace pixkern::cuda {

inline constexpr int kChunkBytes = 16;

struct ByteTileShape {
  PIXKERN_PORTABLE int table_bytes() const { return round_up(4 * rows, kChunkBytes); }
  PIXKERN_PORTABLE int bytes() const { return table_bytes() + rows * pitch; }

  int rows;
  /// Whole chunks, with room for a row's misalignment.
  int pitch;
  /// How far from the image's sides a chunk can straddle them: 0 for aligned rows, else 15.
  int ragged_bytes;
};

/// Deals a block's threads over a table, so that each keeps to its columns.
template <int kThreads>
struct Spread {
  __device__ explicit Spread(int columns)
      : column_step(min(columns, kThreads)), row_step(kThreads / column_step) {
    const auto thread = static_cast<int>(threadIdx.x);
    first_row = thread / column_step;
    first_column = first_row < row_step ? thread % column_step : columns;
  }

  int column_step;
  int row_step;
  int first_row;
  int first_column;
};

template <int kThreads>
class ByteTile {
 public:
  __device__ ByteTile(std::uint8_t* memory, const ByteTileShape& shape)
      : memory_(memory), shape_(shape) {}

  /// Starts to load `columns` samples of each row. wait_for_copies() and a barrier complete it.
  __device__ void load(const Source<std::uint8_t>& source, Place corner, int columns) const {
    copy_chunks(source, corner, columns);
    gather_sides(source, corner, columns);
  }

  /// The offset in memory() of a row's first sample.
  __device__ int row_start(int row) const { return table()[row]; }
  __device__ const std::uint8_t* memory() const { return memory_; }

 private:
  __device__ int* table() const { return reinterpret_cast<int*>(memory_); }
  __device__ int slot(int row) const { return shape_.table_bytes() + row * shape_.pitch; }

  __device__ static int misalignment(const std::uint8_t* line, int x) {
    return static_cast<int>((reinterpret_cast<std::uintptr_t>(line) + x) % kChunkBytes);
  }

  __device__ static bool is_chunk_inside(const Source<std::uint8_t>& source, int x) {
    return x >= 0 && x + kChunkBytes <= source.samples;
  }

  __device__ void copy_chunks(const Source<std::uint8_t>& source, Place corner, int columns) const {
    const int chunks = shape_.pitch / kChunkBytes;
    const Spread<kThreads> spread(chunks);
    for (int chunk = spread.first_column; chunk < chunks; chunk += spread.column_step) {
      for (int row = spread.first_row; row < shape_.rows; row += spread.row_step) {
        const int y = source.fold_y(corner.y + row);
        const std::uint8_t* line = source.row(corner.image, max(y, 0));
        const int skew = misalignment(line, corner.x);
        if (chunk == 0) table()[row] = slot(row) + skew;
        const int column = chunk * kChunkBytes - skew;
        std::uint8_t* to = memory_ + slot(row) + chunk * kChunkBytes;
        if (y == kFilled) {
          const unsigned fill = source.fill * 0x01010101U;
          *reinterpret_cast<uint4*>(to) = {fill, fill, fill, fill};
        } else if (column < columns && is_chunk_inside(source, corner.x + column)) {
          copy_async(to, line + corner.x + column);
        }
      }
    }
  }

  __device__ void gather_sides(const Source<std::uint8_t>& source, Place corner, int columns) const {
    const int left_end = min(max(shape_.ragged_bytes - corner.x, 0), columns);
    const int right_begin =
        min(max(source.samples - shape_.ragged_bytes - corner.x, left_end), columns);
    const int count = left_end + columns - right_begin;
    if (count == 0) return;
    const Spread<kThreads> spread(count);
    for (int index = spread.first_column; index < count; index += spread.column_step) {
      const int column = index < left_end ? index : index - left_end + right_begin;
      gather_column(source, corner, column, spread);
    }
  }

  __device__ void gather_column(const Source<std::uint8_t>& source, Place corner, int column,
                                const Spread<kThreads>& spread) const {
    // Several loads are under way before the first store waits for one.
    constexpr int kBatch = 4;
    const int x = corner.x + column;
    const int folded_x = source.fold_x(x);
    for (int first = spread.first_row; first < shape_.rows; first += kBatch * spread.row_step) {
      int targets[kBatch] = {};
      std::uint8_t values[kBatch] = {};
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const int row = first + i * spread.row_step;
        const int y = row < shape_.rows ? source.fold_y(corner.y + row) : kFilled;
        if (y == kFilled) continue;
        const std::uint8_t* line = source.row(corner.image, y);
        if (is_chunk_inside(source, x - misalignment(line, x))) continue;
        targets[i] = slot(row) + misalignment(line, corner.x) + column;
        values[i] = folded_x == kFilled ? source.fill : line[folded_x];
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (targets[i] != 0) memory_[targets[i]] = values[i];
      }
    }
  }

  std::uint8_t* memory_;
  const ByteTileShape& shape_;
};

}  // namespace pixkern::cuda
