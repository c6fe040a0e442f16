// How a thread of the bilateral kernels reads and writes its column of pixels.
//
// Conversions avoid the unit that computes exponentials, which limits those kernels. Stride is the
// type that holds the bytes between rows: with 32 bits, an address takes one instruction.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/bilateral_point.hpp"
#include "cuda/launch.cuh"
#include "cuda/ptx.cuh"

namespace pixkern::cuda {

/// kRows rows down from a site, which may lie past the picture. A whole warp reads together, and
/// all at one height.
template <int kRows, class Stride = std::uint64_t>
class Column {
 public:
  __device__ Column(const Bilateral& job, const Site& top)
      : top_(top),
        fill_(job.fill),
        folded_x_(job.x_axis.fold(top.x)),
        folded_y_(job.y_axis.fold(job.top + top.y + lane_index())) {
    static_assert(kRows <= kWarpSize);
  }

  template <int kCount>
  __device__ void read(const InputRaster& raster, Channels<kCount> (&samples)[kRows]) const {
    with_pixel(raster.type, [&](auto pixel) { read_as<decltype(pixel)>(raster, samples); });
    const unsigned filled_rows = __ballot_sync(~0U, folded_y_ == kFilled);
    const unsigned filled = folded_x_ == kFilled ? ~0U : filled_rows;
    if (filled == 0) return;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
#pragma unroll
      for (int c = 0; c < kCount; ++c)
        samples[i][c] = (filled >> i & 1) != 0 ? fill_ : samples[i][c];
    }
  }

 private:
  /// A filled place reads pixel 0 for now, so that the loads need no tests.
  template <class Pixel, int kCount>
  __device__ void read_as(const InputRaster& raster, Channels<kCount> (&samples)[kRows]) const {
    const Stride stride = pinned(static_cast<Stride>(raster.row_stride));
    const std::uint8_t* starts[kCount];
#pragma unroll
    for (int c = 0; c < kCount; ++c)
      starts[c] = pinned(raster.at(top_.picture, 0, max(folded_x_, 0), top_.channel + c));
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const std::uint64_t y = __shfl_sync(~0U, static_cast<unsigned>(max(folded_y_, 0)), i);
#pragma unroll
      for (int c = 0; c < kCount; ++c) {
        const Pixel pixel = *as_global<const Pixel>(starts[c] + y * stride);
        if constexpr (sizeof(Pixel) < 4) {
          samples[i][c] = static_cast<float>(pinned(int{pixel}));
        } else {
          samples[i][c] = static_cast<float>(pixel);
        }
      }
    }
  }

  Site top_;
  float fill_;
  int folded_x_;
  /// Lane i holds that of row i.
  int folded_y_;
};

/// A mean of pixels needs no saturation. Adding 1.5 * 2^23 rounds it into the lowest bits.
template <class Pixel>
__device__ Pixel pixel_of_mean(float mean) {
  if constexpr (sizeof(Pixel) <= 2) {
    return static_cast<Pixel>(__float_as_int(mean + 0x1.8p23F));
  } else if constexpr (std::is_integral_v<Pixel>) {
    return __float2int_rn(mean);
  } else {
    return mean;
  }
}

/// Writes mean(0) to mean(kRows - 1) down one channel, as far as the output goes.
template <int kRows, class Stride = std::uint64_t, class Mean>
__device__ void write_column(const Bilateral& job, const Site& top, Mean mean) {
  if (top.x >= job.width || top.channel >= job.output.channels) return;
  std::uint8_t* const start = pinned(job.output.at(top.picture, top.y, top.x, top.channel));
  const Stride stride = pinned(static_cast<Stride>(job.output.row_stride));
  const int rows = job.height - top.y;
  with_pixel(job.output.type, [&](auto pixel) {
    using Pixel = decltype(pixel);
    Pixel pixels[kRows];
#pragma unroll
    for (int i = 0; i < kRows; ++i) pixels[i] = pixel_of_mean<Pixel>(mean(i));
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      if (i < rows) *as_global<Pixel>(start + std::uint64_t{stride} * i) = pixels[i];
    }
  });
}

/// Tiles in layers, one for each group of channels. A tile's layers run side by side, and so share
/// its cache lines.
struct LayeredTiling {
  LayeredTiling(const Shape& shape, int columns, int rows, int layer_count)
      : tiles(shape, columns, rows),
        layers(layer_count),
        blocks(grid_size(std::int64_t{tiles.count} * layers)) {}

  __device__ Site corner() const {
    const auto block = static_cast<int>(blockIdx.x);
    const int tile = pixel_of(block, layers);
    const Place place = tiles.place(tile);
    return {place.image, place.x, place.y, block - tile * layers};
  }

  Tiling tiles;
  int layers;
  int blocks;
};

}  // namespace pixkern::cuda
