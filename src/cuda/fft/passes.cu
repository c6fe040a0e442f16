// Correlation by FFT on tiles of 256 to 1024 a side, in three launches: pixels to transformed rows;
// columns there, multiplied, and back; rows to pixels.
//
// A line of n points takes n / 32 threads, which trade points once through shared memory. Memory
// limits the speed, so each launch starts on the tiles that the one before left in the L2 cache.
#include "cuda/fft/tile_io.cuh"

namespace pixkern::cuda::fft {
namespace {

#ifdef __CUDA_ARCH__
constexpr int kArchitecture = __CUDA_ARCH__ / 10;
#else
constexpr int kArchitecture = 90;
#endif

/// Small blocks overlap each other's waits. Across the columns, a block must be wide enough to read
/// whole sectors, if the GPU has the shared memory.
template <class Real>
constexpr int block_threads(Along along, int architecture) {
  return (along == Along::column && architecture >= 80 ? 1024 : 512) / sizeof(Real);
}

template <class Real>
constexpr int kRowThreads = block_threads<Real>(Along::row, kArchitecture);
template <class Real>
constexpr int kColumnThreads = block_threads<Real>(Along::column, kArchitecture);
template <class Real>
constexpr int kWarps = kRowThreads<Real> / kWarpSize;
/// Those that a multiprocessor has the registers for.
template <class Real>
constexpr int kResidentThreads = 2048 / sizeof(Real);

/// What a line may take in shared memory beyond its points.
constexpr int kMostPadding = kPoints + 8;

/// A thread's place among the lines of its block. Neighbouring lanes take neighbouring addresses:
/// along a row, or across the columns.
template <class Real, int kLength, Along kAlong>
struct LineThread {
  static constexpr int kTeam = kLength / kPoints;
  static constexpr int kLines = block_threads<Real>(kAlong, kArchitecture) / kTeam;
  /// With this padding, the lanes that shared memory serves together are in different banks.
  static constexpr int kBankPoints = 128 / sizeof(Complex<Real>);
  static constexpr int kRowPitch = kTeam + 1;
  static constexpr int kLinePitch =
      kPoints * kRowPitch +
      (kAlong == Along::row ? kTeam % kBankPoints : (kBankPoints + kLines - 1) / kLines);

  static_assert(kLinePitch <= kLength + kMostPadding);

  __device__ static void wait_for_team() { kAlong == Along::row ? __syncwarp() : __syncthreads(); }

  /// Before and after, point i is number rank + i * kTeam of the line.
  template <Way kWay>
  __device__ __forceinline__ void transform_line(Complex<Real> (&points)[kPoints]) const {
    constexpr int kShares = kPoints / kTeam;
    Complex<Real>* own = shared_memory<Complex<Real>>() + line * kLinePitch;
    transform<kWay>(points);
    kTwiddles<kWay, Real, kLength>.apply(points, rank);
    write(points, own + rank, kRowPitch);
    wait_for_team();
#pragma unroll
    for (int i = 0; i < kPoints; ++i)
      points[i] = own[(rank + i % kShares * kTeam) * kRowPitch + i / kShares];
    transform<kWay, kTeam, kShares>(points);
  }

  int line = static_cast<int>(kAlong == Along::row ? threadIdx.x / kTeam : threadIdx.x % kLines);
  int rank = static_cast<int>(kAlong == Along::row ? threadIdx.x % kTeam : threadIdx.x / kLines);
};

/// A block's rows: from `top` on, in the tile that has that slot of the scratch memory.
struct BlockRows {
  int slot;
  int top;
  FftTile tile;
};

/// For some tiles, and one piece of the kernel.
template <class Real>
struct Arguments {
  __device__ Complex<Real>* row(Complex<Real>* tiles_start, int slot, int y) const {
    return tiles_start + (std::int64_t{slot} * tiles.tiling.y.length + y) * tiles.tiling.x.length;
  }

  __device__ BlockRows rows_of_block(int lines) const {
    const auto slot = static_cast<int>(blockIdx.x / blocks_per_tile);
    return {slot, static_cast<int>(blockIdx.x % blocks_per_tile * lines),
            tiles.tiling.tile(first_tile + slot)};
  }

  Tiles<Real> tiles;
  int first_tile;
  /// Those of a launch along the rows.
  int blocks_per_tile;
  /// The piece's first tap.
  Anchor piece;
  /// Whether another piece or term came before.
  bool adds;
  Complex<Real>* rows;
  /// The same memory, unless there are several pieces or terms to add up.
  Complex<Real>* totals;
  Survey* warp_surveys;
};

/// The upper halves of a point's two magnitudes share a word, and pairs of rows meet in shared
/// memory. Each warp writes its own part of the result.
template <int kLength, class Real>
__device__ __forceinline__ void survey_rows(Complex<Real> (&points)[kPoints], int row, int rank,
                                            Survey* warp_surveys) {
  constexpr int kTeam = kLength / kPoints;
  // Rows that share a warp start in different banks.
  constexpr int kPitch = kLength + kTeam;
  auto* words = shared_memory<unsigned>();
  Survey survey = clear_nans(points);
#pragma unroll
  for (int i = 0; i < kPoints; ++i) {
    words[row * kPitch + rank + i * kTeam] =
        __byte_perm(survey.add_sample(static_cast<float>(points[i].re)),
                    survey.add_sample(static_cast<float>(points[i].im)), 0x7632);
  }
  __syncthreads();
  const auto* upper = reinterpret_cast<const uint2*>(words + row / 2 * 2 * kPitch);
#pragma unroll
  for (int i = 0; i < kPoints / 4; ++i) {
    const int pair = (2 * i + row % 2) * kTeam + rank;
    const uint2 above = upper[pair];
    const uint2 below = upper[pair + kPitch / 2];
    const unsigned cells = __vmaxu2(__vmaxu2(above.x, above.y), __vmaxu2(below.x, below.y));
    survey.add_cell(cells << 16);
    survey.add_cell(cells & 0xFFFF0000);
  }
  survey = of_warp(survey);
  if (lane_index() == 0) warp_surveys[threadIdx.x / kWarpSize] = survey;
  __syncthreads();
}

template <class Real, int kLength>
__global__ void __launch_bounds__(kRowThreads<Real>, kResidentThreads<Real> / kRowThreads<Real>)
    rows_forward(const __grid_constant__ Arguments<Real> arguments) {
  using Thread = LineThread<Real, kLength, Along::row>;
  const Thread thread;
  const Tiles<Real>& tiles = arguments.tiles;
  const auto [slot, top, tile] = arguments.rows_of_block(Thread::kLines);
  follow_previous_kernel();
  if (top >= tiles.tiling.y.inputs_from(tile.y)) return;
  const int y = top + thread.line;
  Complex<Real> points[kPoints];
  load_points<Along::row, Thread::kTeam>(tiles, tile, arguments.piece.x + thread.rank,
                                         arguments.piece.y + y, points);
  if constexpr (std::is_same_v<Real, double>) tiles.first_step(arguments.first_tile + slot, points);
  if (tiles.guard.needs_survey)
    survey_rows<kLength>(points, thread.line, thread.rank,
                         arguments.warp_surveys + blockIdx.x * kWarps<Real>);
  thread.template transform_line<Way::forward>(points);
  write(points, arguments.row(arguments.rows, slot, y) + thread.rank, Thread::kTeam);
}

/// One warp adds up what the blocks along a tile's rows have found.
template <class Real>
__device__ void gather_surveys(const Arguments<Real>& arguments, int slot, int rows) {
  Survey& total = arguments.tiles.surveys[arguments.first_tile + slot];
  Survey survey = arguments.adds && lane_index() == 0 ? total : Survey();
  const int blocks = divide_up(rows, arguments.tiles.tiling.y.length / arguments.blocks_per_tile);
  const Survey* parts = arguments.warp_surveys + slot * arguments.blocks_per_tile * kWarps<Real>;
#pragma unroll 4
  for (int part = lane_index(); part < blocks * kWarps<Real>; part += kWarpSize)
    survey.add(parts[part]);
  survey = of_warp(survey);
  if (lane_index() == 0) total = survey;
}

template <class Real, int kLength>
__global__ void __launch_bounds__(kColumnThreads<Real>,
                                  kResidentThreads<Real> / kColumnThreads<Real>)
    columns(const __grid_constant__ Arguments<Real> arguments) {
  using Thread = LineThread<Real, kLength, Along::column>;
  const Thread thread;
  const Tiles<Real>& tiles = arguments.tiles;
  const unsigned width = tiles.tiling.x.length;
  const unsigned column = (gridDim.x - 1 - blockIdx.x) * Thread::kLines + thread.line;
  const auto slot = static_cast<int>(column / width);
  const unsigned x = column % width;
  const unsigned stride = Thread::kTeam * width;
  const FftTile tile = tiles.tiling.tile(arguments.first_tile + slot);
  const int inputs = tiles.tiling.y.inputs_from(tile.y);
  const int outputs = tiles.tiling.y.outputs_from(tile.y);
  follow_previous_kernel();
  if (tiles.guard.needs_survey && x >= width - Thread::kLines && warp_index() == 0)
    gather_surveys(arguments, slot, inputs);

  Complex<Real> points[kPoints];
  const Complex<Real>* from = arguments.row(arguments.rows, slot, thread.rank) + x;
  const int held = divide_up(inputs - thread.rank, Thread::kTeam);
#pragma unroll
  for (int i = 0; i < kPoints; ++i, from += stride) points[i] = i < held ? *from : Complex<Real>{};
  thread.template transform_line<Way::forward>(points);
  multiply(points, tiles.spectrum + thread.rank * width + x, stride);
  Thread::wait_for_team();
  thread.template transform_line<Way::inverse>(points);

  Complex<Real>* to = arguments.row(arguments.totals, slot, thread.rank) + x;
  const int wanted = divide_up(outputs - thread.rank, Thread::kTeam);
  if (arguments.adds) {
    const Complex<Real>* earlier = to;
#pragma unroll
    for (int i = 0; i < kPoints; ++i, earlier += stride)
      points[i] = points[i] + (i < wanted ? *earlier : Complex<Real>{});
  }
#pragma unroll
  for (int i = 0; i < kPoints; ++i, to += stride) {
    if (i < wanted) *to = points[i];
  }
}

template <class Real, int kLength>
__global__ void __launch_bounds__(kRowThreads<Real>, kResidentThreads<Real> / kRowThreads<Real>)
    rows_inverse(const __grid_constant__ Arguments<Real> arguments) {
  using Thread = LineThread<Real, kLength, Along::row>;
  const Thread thread;
  const Tiles<Real>& tiles = arguments.tiles;
  const auto [slot, top, tile] = arguments.rows_of_block(Thread::kLines);
  const int rows = tiles.tiling.y.outputs_from(tile.y);
  follow_previous_kernel();
  if (top >= rows) return;
  const int y = top + thread.line;
  Complex<Real> points[kPoints];
  read(points, arguments.row(arguments.totals, slot, min(y, rows - 1)) + thread.rank,
       Thread::kTeam);
  const int index = arguments.first_tile + slot;
  const Survey survey = tiles.guard.needs_survey ? tiles.surveys[index] : Survey();
  thread.template transform_line<Way::inverse>(points);
  // Then the L2 cache need not write the row back.
  if (y < rows) {
    const auto* spent =
        reinterpret_cast<const std::uint8_t*>(arguments.row(arguments.totals, slot, y));
#pragma unroll
    for (int line = 0; line < kPoints * int{sizeof *points} / kLineBytes; ++line)
      discard_line(spent + (thread.rank + line * Thread::kTeam) * kLineBytes);
  }
  store_points<Along::row, Thread::kTeam>(tiles, index, tile, thread.rank, y, survey, points);
}

template <class Real>
struct Kernels {
  template <int kLength>
  static constexpr Kernels of() {
    return {rows_forward<Real, kLength>, columns<Real, kLength>, rows_inverse<Real, kLength>};
  }

  static Kernels of(int length) {
    return length == 256 ? of<256>() : length == 512 ? of<512>() : of<1024>();
  }

  void (*forward)(Arguments<Real>);
  void (*middle)(Arguments<Real>);
  void (*inverse)(Arguments<Real>);
};

template <class Real>
void run(const Gpu& gpu, const Stream& stream, const std::vector<Tiles<Real>>& terms) {
  const FftTiling& tiling = terms.front().tiling;
  const int parts = static_cast<int>(terms.size()) * tiling.pieces();
  const int blocks_per_tile =
      tiling.points() / (block_threads<Real>(Along::row, gpu.architecture) * kPoints);
  const std::int64_t tile_bytes = tiling.points() * sizeof(Complex<Real>);
  const int copies = parts > 1 ? 2 : 1;
  const int count = grid_size(tiling.count);
  constexpr std::int64_t kScratchBytes = 256 << 20;
  const int slots = piece_of(count, static_cast<int>(kScratchBytes / (copies * tile_bytes)));
  const auto scratch = gpu.allocate(
      slots * (copies * tile_bytes + blocks_per_tile * kWarps<Real> * sizeof(Survey)), stream);
  auto* rows = static_cast<Complex<Real>*>(scratch.get());
  Complex<Real>* totals = rows + std::int64_t{copies - 1} * slots * tiling.points();
  auto* warp_surveys = reinterpret_cast<Survey*>(totals + std::int64_t{slots} * tiling.points());

  Arguments<Real> arguments = {terms.front(), 0,    blocks_per_tile, {},
                               false,         rows, totals,          warp_surveys};
  const auto pass = [&](void (*kernel)(Arguments<Real>), Along along, Start start) {
    const int length = along == Along::row ? tiling.x.length : tiling.y.length;
    const int threads = block_threads<Real>(along, gpu.architecture);
    const int lines = threads * kPoints / length;
    const int tiles = std::min(slots, count - arguments.first_tile);
    const int points = lines * (length + kMostPadding);
    launch(kernel,
           {tiles * (tiling.points() / length / lines), threads, points * int{sizeof *rows}, start},
           gpu, stream, arguments);
  };
  const auto across = Kernels<Real>::of(tiling.x.length);
  const auto down = Kernels<Real>::of(tiling.y.length);
  for (; arguments.first_tile < count; arguments.first_tile += slots) {
    for (int part = 0; part < parts; ++part) {
      const int piece = part % tiling.pieces();
      arguments.tiles = terms[part / tiling.pieces()];
      arguments.tiles.spectrum += std::int64_t{piece} * tiling.points();
      arguments.piece = tiling.origin_of(piece);
      arguments.adds = part > 0;
      pass(across.forward, Along::row, Start::late);
      pass(down.middle, Along::column, Start::early);
    }
    pass(across.inverse, Along::row, Start::early);
  }
}

}  // namespace

void correlate_in_passes(const Work& work) {
  work.takes_doubles() ? run<double>(work.gpu, work.job.stream, {Tiles<double>::of(work)})
                       : run<float>(work.gpu, work.job.stream, {Tiles<float>::of(work)});
}

void correlate_in_passes(const Gpu& gpu, const Stream& stream,
                         const std::vector<Tiles<double>>& terms) {
  run(gpu, stream, terms);
}

}  // namespace pixkern::cuda::fft
