// The bilateral filter for small radii, with one exponential for each pair of pixels.
//
// A thread holds a column of points in registers, and pairs it with each column to its right in
// turn. It keeps its own sums, and adds the other column's to those in shared memory; the threads
// take each turn together, so no two meet there. The exponential units and instruction issue limit
// the speed about equally, and at radius 1 memory does.
#pragma once

#include "cuda/bilateral_column.cuh"

namespace pixkern::cuda::paired {

template <int kRadius>
struct Arguments {
  Bilateral job;
  Tiling tiling;
  /// The spatial exponents, by |dx| and |dy|.
  float space[kRadius + 1][kRadius + 1];
};

/// A block's shape.
template <class PointForm, int kWindowRadius, int kOutputRows, int kThreads, int kResident>
struct Tile {
  using Form = PointForm;
  static constexpr int kRadius = kWindowRadius;
  static constexpr int kRows = kOutputRows;
  static constexpr int kTall = kRows + 2 * kRadius;
  static constexpr int kColumns = kThreads;
  /// On a multiprocessor.
  static constexpr int kBlocks = kResident;

  __device__ static constexpr bool is_output(int row) {
    return row >= kRadius && row < kRadius + kRows;
  }

  Sums<Form> sums[kRows][kColumns];
  Point<Form> points[kTall][kColumns];
};

template <class Form>
__device__ void add_pair(const Point<Form>& a, const Point<Form>& b, float space, Sums<Form>& of_a,
                         Sums<Form>& of_b) {
  const float weight = weight_between<Form>(a, b, space, -1);
#pragma unroll
  for (int i = 0; i < Form::kValues; ++i) {
    of_a[i] += weight * (b[i] - a[i]);
    of_b[i] -= weight * (b[i] - a[i]);
  }
  of_a[Form::kValues] += weight;
  of_b[Form::kValues] += weight;
}

// The rows above and below the output have sums too, for brevity. Nothing reads them, so the
// compiler drops them, and the pairs that feed only them.
template <class Tile>
__global__ void __launch_bounds__(Tile::kColumns, Tile::kBlocks)
    kernel(const __grid_constant__ Arguments<Tile::kRadius> arguments) {
  using Form = typename Tile::Form;
  constexpr int kRadius = Tile::kRadius;
  constexpr int kTall = Tile::kTall;
  const Bilateral& job = arguments.job;
  Tile& tile = *shared_memory<Tile>();
  const auto column = static_cast<int>(threadIdx.x);
  const int spacing = Form::kValues == 1 ? job.groups() : 1;
  const int halo = kRadius * spacing;
  Place top = arguments.tiling.place(static_cast<int>(blockIdx.x));
  top.x += column - halo;

  Point<Form> own[kTall];
  Sums<Form> sums[kTall] = {};
  const Column<Form, kTall> source(job, {top.image, top.x, top.y - kRadius});
  follow_previous_kernel();
  source.load(own);
#pragma unroll
  for (int i = 0; i < kTall; ++i) {
    tile.points[i][column] = own[i];
    sums[i][Form::kValues] = 1;
  }
#pragma unroll
  for (int i = 0; i < kTall; ++i) {
#pragma unroll
    for (int j = i + 1; j <= i + kRadius && j < kTall; ++j)
      add_pair<Form>(own[i], own[j], arguments.space[0][j - i], sums[i], sums[j]);
    if (Tile::is_output(i)) tile.sums[i - kRadius][column] = {};
  }

#pragma unroll 1
  for (int dx = 1; dx <= kRadius; ++dx) {
    // The last columns wrap round to the first, which are no outputs.
    const unsigned other = static_cast<unsigned>(column + dx * spacing) % Tile::kColumns;
    __syncthreads();
#pragma unroll
    for (int j = 0; j < kTall; ++j) {
      const Point<Form> point = tile.points[j][other];
      Sums<Form> theirs = Tile::is_output(j) ? tile.sums[j - kRadius][other] : Sums<Form>();
#pragma unroll
      for (int dy = -kRadius; dy <= kRadius; ++dy) {
        if (const int i = j + dy; i >= 0 && i < kTall)
          add_pair<Form>(own[i], point, arguments.space[dx][abs(dy)], sums[i], theirs);
      }
      if (Tile::is_output(j)) tile.sums[j - kRadius][other] = theirs;
    }
  }
  __syncthreads();

#pragma unroll
  for (int i = 0; i < Tile::kRows; ++i) {
    const Sums<Form> from_left = tile.sums[i][column];
#pragma unroll
    for (int c = 0; c <= Form::kValues; ++c) sums[kRadius + i][c] += from_left[c];
  }
  Column<Form, Tile::kRows>(job, top).store(sums + kRadius,
                                            column >= halo && column < Tile::kColumns - halo);
}

template <class Tile>
bool run(const Gpu& gpu, const Bilateral& job, const Stream& stream) {
  const int outputs = Tile::kColumns - 2 * Tile::kRadius * job.groups();
  if (3 * outputs < 2 * Tile::kColumns) return false;
  Arguments<Tile::kRadius> arguments = {job, {columns_of(job), outputs, Tile::kRows}, {}};
  for (int dx = 0; dx <= Tile::kRadius; ++dx) {
    for (int dy = 0; dy <= Tile::kRadius; ++dy)
      arguments.space[dx][dy] = job.space_exponent(dx, dy);
  }
  launch(kernel<Tile>, {arguments.tiling.count, Tile::kColumns, sizeof(Tile)}, gpu, stream,
         arguments);
  return true;
}

}  // namespace pixkern::cuda::paired
