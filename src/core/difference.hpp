// The stage that sums the differences between two images, for the host and the device.
//
// Its columns are chunks of 16 bytes, aligned in the first image's memory.
#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "core/raster.hpp"
#include "core/stage.hpp"

namespace pixkern {

/// Of one shape and real type.
struct Comparison {
  ConstView a;
  ConstView b;
};

struct Errors {
  PIXKERN_PORTABLE void add(const Errors& other) {
    squares += other.squares;
    largest = at_least(other.largest, largest);
    differing += other.differing;
  }

  double squares = 0;
  double largest = 0;
  std::int64_t differing = 0;
};

template <class Pixel>
struct SumErrors {
  using Total = Errors;
  static constexpr int kChunk = 16 / sizeof(Pixel);

  /// A run's errors, in the narrowest types that hold them: the host's vectors are then fuller.
  struct Sums {
    static constexpr bool kIsWide = sizeof(Pixel) == 4;
    using Narrow = std::conditional_t<sizeof(Pixel) == 1, std::uint8_t, std::uint16_t>;
    using NarrowSquare = std::conditional_t<sizeof(Pixel) == 1, std::int32_t, std::uint64_t>;
    using Error = std::conditional_t<kIsWide, double, Narrow>;
    using Square = std::conditional_t<kIsWide, double, NarrowSquare>;

    PIXKERN_PORTABLE void add(Pixel x, Pixel y) {
      const auto high = static_cast<Error>(x > y ? x : y);
      const auto low = static_cast<Error>(x > y ? y : x);
      // Equal infinities have no difference, but no error either.
      const auto error = static_cast<Error>(kIsWide && x == y ? 0 : high - low);
      squares += static_cast<Square>(error) * error;
      largest = error > largest ? error : largest;
      differing += x == y ? 0 : 1;
    }

    Square squares = 0;
    Error largest = 0;
    std::uint16_t differing = 0;
  };

  struct alignas(16) Chunk {
    Pixel samples[kChunk];
  };

  PIXKERN_PORTABLE static int misalignment(const Pixel* address) {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(address) % 16 / sizeof(Pixel));
  }

  PIXKERN_PORTABLE Errors operator()(const Run& run) const {
    const auto* first = reinterpret_cast<const Pixel*>(a.at(run.picture, run.y, 0, 0));
    const auto* second = reinterpret_cast<const Pixel*>(b.at(run.picture, run.y, 0, 0));
    const auto start_of = [&](int column) { return column * kChunk - misalignment(first); };
    Sums sums;
    const auto add_each = [&](int from, int to) {
      const int end = to < row_samples ? to : row_samples;
      for (int x = from > 0 ? from : 0; x < end; ++x) sums.add(first[x], second[x]);
    };
    const bool is_unbroken = run.step == 1;
    if (is_unbroken) add_each(start_of(run.first), start_of(run.end));
    for (int column = run.first; !is_unbroken && column < run.end; column += run.step) {
      const int x = start_of(column);
      if (x < 0 || x + kChunk > row_samples || misalignment(first) != misalignment(second)) {
        add_each(x, x + kChunk);
        continue;
      }
      const Chunk ours = *reinterpret_cast<const Chunk*>(first + x);
      const Chunk theirs = *reinterpret_cast<const Chunk*>(second + x);
      PIXKERN_UNROLL
      for (int i = 0; i < kChunk; ++i) sums.add(ours.samples[i], theirs.samples[i]);
    }
    return {static_cast<double>(sums.squares), static_cast<double>(sums.largest), sums.differing};
  }

  PIXKERN_PORTABLE void finish(int picture, const Errors& total) const { totals[picture] = total; }

  InputRaster a;
  InputRaster b;
  int row_samples;
  Errors* totals;
};

/// Queues the sums of each image. `totals` is memory that the runner's device can write to.
template <class Runner>
void sum_errors(const Runner& runner, const Comparison& job, Errors* totals) {
  const Shape& shape = job.a.shape;
  with_pixel(job.a.type, [&](auto pixel) {
    using Stage = SumErrors<decltype(pixel)>;
    const auto samples = static_cast<int>(shape.row_samples());
    runner.total({divide_up(samples - 1, Stage::kChunk) + 1, shape.height, 1, shape.batch},
                 Stage{InputRaster::of(job.a, shape.batch), InputRaster::of(job.b, shape.batch),
                       samples, totals});
  });
}

}  // namespace pixkern
