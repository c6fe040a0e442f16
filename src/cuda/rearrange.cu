// Repeats and rolls pixels of any size.
//
// A thread writes one aligned chunk of 16 bytes in each of four rows. Those rows are a `period`
// apart, so that they are aligned alike: the thread finds a chunk's sources once, and has the loads
// of all four in flight together. Where everything is whole words, it gathers words. Otherwise it
// loads the 16 bytes that hold a chunk's sources, and permutes them. Memory limits the speed.
//
// Where short rows have ragged ends, most chunks would be partial. A thread then moves single
// units.
#include <cstdint>
#include <numeric>

#include "core/fail.hpp"
#include "cuda/fourier.hpp"
#include "cuda/views.cuh"

namespace pixkern::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kRows = 4;
constexpr int kChunkBytes = 16;
constexpr int kChunkWords = 4;
/// The units below which a row is short, and the rows that a thread then takes.
constexpr int kShortUnits = 256;
constexpr int kShortRows = 8;
/// Larger pixels have samples of 4 bytes or more, and so move as words.
constexpr int kMaxPermutedPixel = 8;

using Quotient = Divider<std::int32_t>;

/// Finds the input's row, or column of units, for one of the output.
struct AxisMap {
  AxisMap(Rearrangement::Axis axis, std::int64_t pixels, int units_a_pixel)
      : pixel(units_a_pixel),
        block(pixel * axis.copies),
        roll(pixel * axis.roll),
        length(static_cast<int>(pixel * pixels)) {}

  __device__ int within_pixel(int unit) const { return unit - by_pixel.of_magnitude(unit) * pixel; }
  __device__ int source(int unit) const {
    return rolled(by_block.of_magnitude(unit) * pixel + within_pixel(unit), roll, length);
  }

  int pixel;
  /// A pixel with its copies.
  int block;
  int roll;
  /// Of the input.
  int length;
  Quotient by_pixel{pixel, Rounding::toward_zero};
  Quotient by_block{block, Rounding::toward_zero};
};

struct Arguments {
  Rows<const std::uint8_t> input;
  Destination output;
  AxisMap across;
  AxisMap down;
  /// In the output's rows.
  int units;
  /// A power of two.
  int period;
  /// A tile is one thread's chunks.
  Tiling tiling;
  /// The bytes at either end of an input row that may share a word with what lies outside it.
  int margin;
  /// Nibble i of cycles[c] is (c + i) % across.pixel.
  std::uint64_t cycles[kMaxPermutedPixel];
};

using InputRows = const std::uint8_t* [kRows];
using Chunks = uint4[kRows];

/// The 16 input bytes from `first` hold a chunk's sources, in the first `count` of them.
struct Span {
  int first;
  int count;
  /// Nibble i says which of them is the chunk's byte i.
  std::uint64_t picks;
};

__device__ Span span_of_repeat(const Arguments& job, int start) {
  constexpr std::uint64_t kEachNibble = 0x1111111111111111;
  const AxisMap& map = job.across;
  const int block = map.by_block.of_magnitude(start);
  Span span = {block * map.pixel, map.pixel, job.cycles[map.within_pixel(start)]};
  for (int next = (block + 1) * map.block - start; next < kChunkBytes; next += map.block) {
    span.picks += kEachNibble * map.pixel << 4 * next;
    span.count = min(span.count + map.pixel, kChunkBytes);
  }
  return span;
}

__device__ uint4 permuted(uint4 bytes, std::uint64_t picks) {
  const auto word = [&](int index) {
    const auto four = static_cast<unsigned>(picks >> 16 * index);
    return __byte_perm(__byte_perm(bytes.x, bytes.y, four & 0x7777),
                       __byte_perm(bytes.z, bytes.w, four & 0x7777), 0x3210 | (four & 0x8888) >> 1);
  };
  return {word(0), word(1), word(2), word(3)};
}

/// Gives false, having loaded nothing, at the ends of the input's rows.
__device__ bool gather(std::uint8_t /*unit*/, const Arguments& job, const InputRows& rows,
                       int start, Chunks& chunks) {
  const bool is_repeated = job.across.block > job.across.pixel;
  const Span span =
      is_repeated ? span_of_repeat(job, start) : Span{job.across.source(start), kChunkBytes, 0};
  if (span.first < job.margin || span.first + span.count + job.margin > job.across.length)
    return false;
  unsigned words[kRows][kChunkWords + 1];
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    const auto skipped = static_cast<int>(low_bits(rows[row] + span.first) % 4);
    const auto* aligned = reinterpret_cast<const unsigned*>(rows[row] + span.first - skipped);
#pragma unroll
    for (int i = 0; i <= kChunkWords; ++i)
      words[row][i] = 4 * i < skipped + span.count ? aligned[i] : 0;
  }
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    const auto word = [&](int i) {
      return __funnelshift_r(words[row][i], words[row][i + 1],
                             8 * low_bits(rows[row] + span.first));
    };
    chunks[row] = {word(0), word(1), word(2), word(3)};
    if (is_repeated) chunks[row] = permuted(chunks[row], span.picks);
  }
  return true;
}

__device__ bool gather(unsigned /*unit*/, const Arguments& job, const InputRows& rows, int start,
                       Chunks& chunks) {
  int sources[kChunkWords];
#pragma unroll
  for (int i = 0; i < kChunkWords; ++i) sources[i] = job.across.source(start + i);
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    const auto* words = reinterpret_cast<const unsigned*>(rows[row]);
    chunks[row] = {words[sources[0]], words[sources[1]], words[sources[2]], words[sources[3]]};
  }
  return true;
}

/// One thread's rows of the output.
struct Targets {
  template <class Value>
  __device__ void store(int offset, const Value (&values)[kRows]) const {
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (row * period < rows_left)
        *reinterpret_cast<Value*>(first + row * stride + offset) = values[row];
    }
  }

  std::uint8_t* first;
  std::int64_t stride;
  int period;
  int rows_left;
};

/// For chunks that hang over a row's end, or whose sources lie at one.
template <class Unit>
__device__ void move_singly(const Arguments& job, const InputRows& rows, int start,
                            const Targets& targets) {
  constexpr int kAtOnce = 4;
#pragma unroll 1
  for (int first = 0; first < kChunkBytes / sizeof(Unit); first += kAtOnce) {
    Unit values[kAtOnce][kRows];
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const int source = job.across.source(min(max(start + first + i, 0), job.units - 1));
#pragma unroll
      for (int row = 0; row < kRows; ++row)
        values[i][row] = reinterpret_cast<const Unit*>(rows[row])[source];
    }
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const int unit = start + first + i;
      if (unit >= 0 && unit < job.units) targets.store((first + i) * sizeof(Unit), values[i]);
    }
  }
}

template <class Unit>
__global__ void __launch_bounds__(kThreads, 4)
    rearrange_kernel(const __grid_constant__ Arguments job) {
  constexpr int kUnitBytes = sizeof(Unit);
  constexpr int kChunkUnits = kChunkBytes / kUnitBytes;
  const auto index = static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
  const Place place = job.tiling.place(index);
  const int phase = place.y & (job.period - 1);
  const int y = (place.y - phase) * kRows + phase;
  follow_previous_kernel();
  if (index >= job.tiling.count || y >= job.output.height) return;

  std::uint8_t* row = job.output.row(place.image, y);
  const int start =
      place.x * kChunkUnits - static_cast<int>(low_bits(row) % kChunkBytes) / kUnitBytes;
  if (start >= job.units) return;
  const Targets targets = {row + std::int64_t{start} * kUnitBytes,
                           job.period * job.output.row_stride, job.period, job.output.height - y};
  InputRows rows;
#pragma unroll
  for (int i = 0; i < kRows; ++i)
    rows[i] =
        job.input.row(place.image, job.down.source(min(y + i * job.period, job.output.height - 1)));

  Chunks chunks;
  if (start >= 0 && start + kChunkUnits <= job.units && gather(Unit{}, job, rows, start, chunks)) {
    targets.store(0, chunks);
  } else {
    move_singly<Unit>(job, rows, start, targets);
  }
}

template <class Unit>
__global__ void __launch_bounds__(kThreads)
    short_rows_kernel(const __grid_constant__ Arguments job) {
  const auto index = static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
  const Place place = job.tiling.place(index);
  follow_previous_kernel();
  if (index >= job.tiling.count) return;
  const std::uint8_t* column =
      job.input.row(place.image, 0) + job.across.source(place.x) * sizeof(Unit);
  const int last = job.output.height - 1;
  Unit values[kShortRows];
#pragma unroll
  for (int i = 0; i < kShortRows; ++i) {
    values[i] = *reinterpret_cast<const Unit*>(column + job.down.source(min(place.y + i, last)) *
                                                            job.input.row_stride);
  }
  std::uint8_t* to = job.output.row(place.image, place.y) + place.x * sizeof(Unit);
#pragma unroll
  for (int i = 0; i < kShortRows; ++i, to += job.output.row_stride) {
    if (place.y + i <= last) *reinterpret_cast<Unit*>(to) = values[i];
  }
}

/// Whether every row starts and ends on a multiple.
template <class Byte>
bool is_aligned(const Rows<Byte>& rows, std::int64_t row_bytes, int multiple) {
  return rows.has_strides_of(multiple) && (low_bits(rows.data) | row_bytes) % multiple == 0;
}

template <class Unit>
void launch_in_units(const Gpu& gpu, const Rearrangement& job, const Stream& stream) {
  constexpr int kUnitBytes = sizeof(Unit);
  const auto input = Rows<const std::uint8_t>::of(job.input);
  const auto output = Destination::of(job.output);
  const std::int64_t row_bytes = job.output.row_bytes();
  const Shape& shape = job.output.shape;
  const auto period =
      static_cast<int>(kChunkBytes / std::gcd<std::int64_t>(output.row_stride, kChunkBytes));
  const int overhang = is_aligned(output, 0, kChunkBytes) ? 0 : kChunkBytes - kUnitBytes;
  const Shape threads = {
      divide_up<std::int64_t>(row_bytes + overhang, kChunkBytes),
      std::min(divide_up<std::int64_t>(shape.height, kRows * period) * period, shape.height), 1,
      shape.batch};
  Arguments arguments = {input,
                         output,
                         {job.across, job.input.shape.width, job.pixel_bytes() / kUnitBytes},
                         {job.down, job.input.shape.height, 1},
                         static_cast<int>(row_bytes / kUnitBytes),
                         period,
                         {threads, 1, 1},
                         is_aligned(input, job.input.row_bytes(), 4) ? 0 : 3,
                         {}};
  const bool is_ragged = !is_aligned(output, row_bytes, kChunkBytes) || arguments.margin > 0 ||
                         (kUnitBytes == 1 && arguments.across.roll % kChunkBytes != 0);
  const Shape units = {arguments.units, shape.height, 1, shape.batch};
  const bool is_short = is_ragged && units.width < kShortUnits &&
                        Tiling::count_of(units, 1, kShortRows) <= kMostTiles;
  if (is_short) arguments.tiling = {units, 1, kShortRows};
  if (kUnitBytes == 1 && job.across.copies > 1) {
    for (int phase = 0; phase < job.pixel_bytes(); ++phase) {
      for (std::uint64_t i = 0; i < kChunkBytes; ++i)
        arguments.cycles[phase] |= (phase + i) % job.pixel_bytes() << 4 * i;
    }
  }
  launch(is_short ? short_rows_kernel<Unit> : rearrange_kernel<Unit>,
         {divide_up(arguments.tiling.count, kThreads), kThreads, 0}, gpu, stream, arguments);
}

}  // namespace

void rearrange(const Gpu& gpu, const Rearrangement& job, const Stream& stream) {
  const int pixel = job.pixel_bytes();
  const bool is_in_words = is_aligned(Rows<const std::uint8_t>::of(job.input), pixel, 4) &&
                           is_aligned(Destination::of(job.output), pixel, 4);
  // Units are counted in ints, with room for a chunk past the last.
  if (job.output.row_bytes() / (is_in_words ? 4 : 1) > kHighest<int> - 2 * kChunkBytes) {
    fail("cuda: rows of {} bytes are too long to rearrange; split them", job.output.row_bytes());
  }
  (is_in_words ? launch_in_units<unsigned> : launch_in_units<std::uint8_t>)(gpu, job, stream);
}

}  // namespace pixkern::cuda
