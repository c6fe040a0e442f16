// Correlation by FFT in one launch: a block transforms a 128x128 tile, multiplies it, and
// transforms it back, so memory sees only the pixels.
//
// 512 threads hold 32 points each. With y = y0 + 4 y1 and x = x0 + 16 x1, they transform along y1;
// then along y0 and x1; then along x0. Between those steps they trade points through shared memory,
// where each frequency of y1 has a slab. Half a warp works alone on a slab, so a tile takes only
// two barriers. A multiprocessor holds one tile, whose arithmetic and moves overlap little; each
// takes about half the time.
#include "cuda/fft/tile_io.cuh"

namespace pixkern::cuda::fft {
namespace {

using Point = Complex<float>;
using Points = Point[kPoints];

constexpr int kSide = Fused::kSide;
constexpr int kThreads = kSide * kSide / kPoints;
constexpr int kWarps = kThreads / kWarpSize;
/// The values that y0, x0 and x1 take.
constexpr int kLowRows = kSide / kPoints;
constexpr int kLowColumns = 16;
constexpr int kHighColumns = kSide / kLowColumns;

constexpr int kSlabPoints = kLowRows * kSide;

struct Shared {
  Point slabs[kPoints * kSlabPoints];
  Survey surveys[kWarps];
};
static_assert(sizeof(Shared) <= Fused::kSharedBytes);

/// A warp's lanes all need the same ones.
template <Way kWay>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): it takes a template's enumerator for one.
__constant__ constexpr Twiddles<kWay, float, kSide, kPoints> kRowTwiddles;

/// A cell is two of a thread's points, and those of its neighbour. Its rows are not adjacent, so it
/// takes Fused::kLeastGuardedRows to be sure of holding one.
__device__ Survey survey_of(Points& points) {
  constexpr int kCellPoints = 2;
  Survey survey = clear_nans(points);
#pragma unroll
  for (int first = 0; first < kPoints; first += kCellPoints) {
    unsigned cells[2] = {};
#pragma unroll
    for (int i = first; i < first + kCellPoints; ++i) {
      cells[0] = max(cells[0], survey.add_sample(points[i].re));
      cells[1] = max(cells[1], survey.add_sample(points[i].im));
    }
    // Even lanes take the real part's cell, and odd lanes the other.
    const bool is_odd = lane_index() % 2 == 1;
    const unsigned theirs = __shfl_xor_sync(~0U, is_odd ? cells[0] : cells[1], 1);
    survey.add_cell(max(is_odd ? cells[1] : cells[0], theirs));
  }
  return of_warp(survey);
}

/// Sixteen threads transpose their points, in two squares. Each row of a square is shuffled
/// differently, which keeps both sides from bank conflicts and needs no padding.
__device__ __forceinline__ void transpose(Points& points, Point* slab, unsigned rank) {
  const auto at = [slab](unsigned square, unsigned offset) -> Point& {
    auto* start = reinterpret_cast<char*>(slab + square * kLowColumns * kLowColumns);
    return *reinterpret_cast<Point*>(start + offset);
  };
  constexpr unsigned kBytes = sizeof(Point);
  __syncwarp();
#pragma unroll
  for (unsigned i = 0; i < kPoints; ++i) {
    const unsigned row = i % kLowColumns;
    at(i / kLowColumns, (rank * kBytes ^ row * kBytes) + row * kLowColumns * kBytes) = points[i];
  }
  __syncwarp();
#pragma unroll
  for (unsigned i = 0; i < kPoints; ++i)
    points[i] = at(i / kLowColumns, rank * (kLowColumns + 1) * kBytes ^ i % kLowColumns * kBytes);
}

/// Point i has the frequency (x + 8 (i % 16), y + 64 (i / 16)). The kernel is real, so its spectrum
/// there is the conjugate of that at the opposite frequency, and the half that is read fits in the
/// L1 cache.
__device__ __forceinline__ void multiply_by_half(Points& points, const Point* spectrum, int x,
                                                 int y) {
  const Point* upper = spectrum + y * kSide + x;
  const Point* lower = spectrum + (kSide / 2 - y) * kSide;
#pragma unroll
  for (int i = 0; i < kLowColumns; ++i) {
    const Point mirrored = lower[i == 0 ? (kSide - x) % kSide : kSide - x - i * kHighColumns];
    points[i] = points[i] * upper[i * kHighColumns];
    points[kLowColumns + i] = points[kLowColumns + i] * mirrored.conjugate();
  }
}

/// Finishes the transform of a thread's slab, multiplies it, and takes it back as far.
__device__ __forceinline__ void correlate_slab(Shared& shared, const Point* spectrum) {
  const auto number = static_cast<int>(threadIdx.x / kLowColumns);
  const auto rank = static_cast<int>(threadIdx.x % kLowColumns);
  Point* slab = shared.slabs + number * kSlabPoints;
  Points points;
  read(points, slab + rank, kLowColumns);
  transform<Way::forward, kLowRows, kHighColumns>(points);
  transform<Way::forward, kHighColumns>(points);
  kTwiddles<Way::forward, float, kSide, kHighColumns>.apply(points, rank);
  transpose(points, slab, rank);
  transform<Way::forward, kLowColumns>(points);

  multiply_by_half(points, spectrum, rank % kHighColumns, number + rank / kHighColumns * kPoints);

  transform<Way::inverse, kLowColumns>(points);
  transpose(points, slab, rank);
  kTwiddles<Way::inverse, float, kSide, kHighColumns>.apply(points, rank);
  transform<Way::inverse, kHighColumns>(points);
  transform<Way::inverse, kLowRows, kHighColumns>(points);
  __syncwarp();
  write(points, slab + rank, kLowColumns);
}

__global__ void __launch_bounds__(kThreads, 1)
    fused_kernel(const __grid_constant__ Tiles<float> tiles) {
  Shared& shared = *shared_memory<Shared>();
  // A scheduler's warps take the same rows, so that each is spared as many columns.
  const int y0 = warp_index() % kLowRows;
  const int left = warp_index() / kLowRows * kWarpSize;
  const int x = left + lane_index();
  Point* const own = shared.slabs + y0 * kSide + x;
  const auto count = static_cast<unsigned>(tiles.tiling.count);
  const bool is_surveyed = tiles.guard.needs_survey;
  follow_previous_kernel();
  for (unsigned index = blockIdx.x; index < count; index += gridDim.x) {
    const FftTile tile = tiles.tiling.tile(index);
    Points points;
    load_points<Along::column, kLowRows>(tiles, tile, x, y0, points);
    if (is_surveyed) shared.surveys[warp_index()] = survey_of(points);
    transform<Way::forward>(points);
    kRowTwiddles<Way::forward>.apply(points, y0);
    write(points, own, kSlabPoints);
    __syncthreads();

    const Survey survey =
        is_surveyed ? of_warp(lane_index() < kWarps ? shared.surveys[lane_index()] : Survey())
                    : Survey();
    if (is_surveyed && threadIdx.x == 0) tiles.surveys[index] = survey;
    correlate_slab(shared, tiles.spectrum);
    __syncthreads();
    // These columns wrap round, and hold no outputs.
    if (left >= tiles.tiling.x.step) continue;
    read(points, own, kSlabPoints);
    kRowTwiddles<Way::inverse>.apply(points, y0);
    transform<Way::inverse>(points);
    store_points<Along::column, kLowRows>(tiles, index, tile, x, y0, survey, points);
  }
}

}  // namespace

void correlate_fused(const Work& work) {
  const int blocks = std::min(grid_size(work.tiling.count), work.gpu.multiprocessors);
  launch(fused_kernel, {blocks, kThreads, Fused::kSharedBytes, Start::late}, work.gpu,
         work.job.stream, Tiles<float>::of(work));
}

}  // namespace pixkern::cuda::fft
