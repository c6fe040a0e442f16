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

/// A run's errors, in the narrowest types that hold them: the host's vectors are then fuller.
template <class Pixel, int kLanes = 1>
class ErrorSums {
 public:
  PIXKERN_PORTABLE void add(Pixel x, Pixel y, int lane = 0) {
    const Error error = distance(x, y);
    if constexpr (sizeof(Pixel) == 1) {
      // Signed, so that the host's compiler finds its instruction for pairs of products.
      const auto negated = static_cast<std::int16_t>(-error);
      squares_[lane] += negated * negated;
    } else {
      squares_[lane] += static_cast<Square>(error) * error;
    }
    largest_[lane] = error > largest_[lane] ? error : largest_[lane];
    differing_[lane] += error == 0 ? 0 : 1;
  }

  PIXKERN_PORTABLE void add_each(const Pixel* first, const Pixel* second, int from, int to) {
    for (; from + kLanes <= to; from += kLanes) {
      for (int lane = 0; lane < kLanes; ++lane) add(first[from + lane], second[from + lane], lane);
    }
    for (; kLanes > 1 && from < to; ++from) add(first[from], second[from]);
  }

  PIXKERN_PORTABLE Errors total() const {
    Errors all;
    for (int lane = 0; lane < kLanes; ++lane) {
      all.add({static_cast<double>(squares_[lane]), static_cast<double>(largest_[lane]),
               static_cast<std::int64_t>(differing_[lane])});
    }
    return all;
  }

 private:
  static constexpr bool kIsWide = sizeof(Pixel) == 4;
  using Narrow = std::conditional_t<sizeof(Pixel) == 1, std::uint8_t, std::uint16_t>;
  using NarrowSquare = std::conditional_t<sizeof(Pixel) == 1, std::int32_t, std::uint64_t>;
  using Error = std::conditional_t<kIsWide, double, Narrow>;
  using Square = std::conditional_t<kIsWide, double, NarrowSquare>;

  PIXKERN_PORTABLE static Error distance(Pixel x, Pixel y) {
    if constexpr (kIsWide) {
      // Equal infinities have no difference, but no error either.
      const double a = x;
      const double b = y;
      const double size = fabs(a - b);
      return a == b ? 0 : size;
    } else {
      return static_cast<Error>((x > y ? x : y) - (x > y ? y : x));
    }
  }

  Square squares_[kLanes] = {};
  Error largest_[kLanes] = {};
  std::conditional_t<kIsWide, double, std::uint16_t> differing_[kLanes] = {};
};

template <class Pixel>
struct SumErrors {
  using Total = Errors;
  static constexpr int kChunk = 16 / sizeof(Pixel);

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
    const auto within = [&](int x) { return x < 0 ? 0 : x < row_samples ? x : row_samples; };
#ifndef __CUDA_ARCH__
    // The host's runs are unbroken. It may not reorder a sum of doubles, so that has lanes.
    ErrorSums<Pixel, sizeof(Pixel) == 4 ? 32 : 1> sums;
    sums.add_each(first, second, within(start_of(run.first)), within(start_of(run.end)));
#else
    ErrorSums<Pixel> sums;
    for (int column = run.first; column < run.end; column += run.step) {
      const int x = start_of(column);
      if (x < 0 || x + kChunk > row_samples || misalignment(first) != misalignment(second)) {
        sums.add_each(first, second, within(x), within(x + kChunk));
        continue;
      }
      const Chunk ours = *reinterpret_cast<const Chunk*>(first + x);
      const Chunk theirs = *reinterpret_cast<const Chunk*>(second + x);
      PIXKERN_UNROLL
      for (int i = 0; i < kChunk; ++i) sums.add(ours.samples[i], theirs.samples[i]);
    }
#endif
    return sums.total();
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
