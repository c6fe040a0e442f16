// The banded kernel's last step: a warp's sums become pixels in a view of any alignment.
#pragma once

#include <cstdint>

#include "core/rounding.hpp"
#include "cuda/band_product.cuh"
#include "cuda/launch.cuh"
#include "cuda/views.cuh"

namespace pixkern::cuda {

/// A warp copies `bytes` from shared memory: whole aligned words, and single bytes at the two ends.
__device__ inline void store_unaligned(const std::uint8_t* from, int bytes, std::uint8_t* to) {
  const int lane = lane_index();
  const int head = min(static_cast<int>(-reinterpret_cast<std::uintptr_t>(to) % 4), bytes);
  const int words = (bytes - head) / 4;
  const auto* from_words = reinterpret_cast<const unsigned*>(from);
  auto* to_words = reinterpret_cast<unsigned*>(to + head);
#pragma unroll 1
  for (int word = lane; word < words; word += kWarpSize) {
    to_words[word] = __funnelshift_r(from_words[word], from_words[word + 1], 8 * head);
  }
  const int loose = lane < head ? lane : lane + 4 * words;
  if (loose < bytes) to[loose] = from[loose];
}

template <class Pixel, int kRows>
struct StripStore {
  static constexpr int kRowBytes = kStripSamples * sizeof(Pixel);

  explicit StripStore(const Correlation& job)
      : output(Destination::of(job.output)),
        divider(job.divisor, job.rounding),
        aligned(output.is_aligned(sizeof(Quad<Pixel>))) {}

  /// The shared memory that each warp needs, with room for store_unaligned to read a word too far.
  static constexpr int kStagingBytes = kRows * kRowBytes + 16;

  __device__ void operator()(const RowSums (&sums)[kRows], Place corner,
                             std::uint8_t* staging) const {
    Quad<Pixel> quads[kRows][2];
#pragma unroll
    for (int y = 0; y < kRows; ++y) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const auto value = [&](int index) { return divide<Pixel>(sums[y].at(half, index), divider); };
        quads[y][half] = pack_saturated<Pixel>(value(0), value(1), value(2), value(3));
      }
    }

    const int rows = min(output.height - corner.y, kRows);
    const int samples = min(output.samples - corner.x, kStripSamples);
    std::uint8_t* first = output.row(corner.image, corner.y) + corner.x * sizeof(Pixel);
    if (aligned && samples % 4 == 0) {
      write(quads, rows, samples, first, output.row_stride);
      return;
    }
    write(quads, kRows, kStripSamples, staging, kRowBytes);
    __syncwarp();
#pragma unroll 1
    for (int y = 0; y < rows; ++y) {
      store_unaligned(staging + y * kRowBytes, samples * sizeof(Pixel), first + y * output.row_stride);
    }
  }

  Destination output;
  Divider<std::int32_t> divider;
  bool aligned;

 private:
  __device__ static void write(const Quad<Pixel> (&quads)[kRows][2], int rows, int samples,
                               std::uint8_t* to, std::int64_t row_stride) {
    to += lane_index() * sizeof(Quad<Pixel>);
#pragma unroll
    for (int y = 0; y < kRows; ++y, to += row_stride) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        if (y < rows && half * kHalfStripSamples + 4 * lane_index() < samples) {
          reinterpret_cast<Quad<Pixel>*>(to)[half * kWarpSize] = quads[y][half];
        }
      }
    }
  }
};

}  // namespace pixkern::cuda
