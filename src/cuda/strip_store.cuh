// The banded kernel's last step: a warp's sums become pixels in a view of any alignment.
#pragma once

#include <cstdint>

#include "core/rounding.hpp"
#include "cuda/band_product.cuh"
#include "cuda/byte_divider.hpp"
#include "cuda/launch.cuh"
#include "cuda/views.cuh"

namespace pixkern::cuda {

/// Unaligned output passes through shared memory, in rows that are padded to spread over its banks.
PIXKERN_PORTABLE constexpr int staging_pitch(int pixel_bytes) {
  return kStripSamples * pixel_bytes + 4;
}
PIXKERN_PORTABLE constexpr int staging_bytes(int pixel_bytes, int rows) {
  return rows * staging_pitch(pixel_bytes);
}

/// kLanes lanes copy a row from shared memory: whole aligned chunks, and single bytes at the two
/// ends.
template <int kLanes>
__device__ void store_unaligned(const std::uint8_t* from, int bytes, std::uint8_t* to) {
  const int lane = lane_index() % kLanes;
  const int head = min(static_cast<int>(-low_bits(to) % kChunkBytes), bytes);
  const int body = (bytes - head) & -kChunkBytes;
#pragma unroll 2
  for (int at = head + lane * kChunkBytes; at < head + body; at += kLanes * kChunkBytes) {
    const auto* words = reinterpret_cast<const unsigned*>(from + (at & ~3));
    const auto word = [&](int i) { return __funnelshift_r(words[i], words[i + 1], 8 * head); };
    *reinterpret_cast<uint4*>(to + at) = {word(0), word(1), word(2), word(3)};
  }
#pragma unroll 1
  for (int loose = lane; loose < bytes - body; loose += kLanes) {
    const int at = loose < head ? loose : loose + body;
    to[at] = from[at];
  }
}

template <class Pixel>
class StripStore {
 public:
  explicit StripStore(const Correlation& job)
      : output_(Destination::of(job.output)),
        divider_(job.divisor, job.rounding),
        byte_factor_(byte_factor(job)),
        rounding_(job.rounding),
        aligned_(output_.has_strides_of(kQuadBytes) && low_bits(output_.data) % kQuadBytes == 0) {}

  __device__ const Destination& output() const { return output_; }

  template <int kRows>
  __device__ void operator()(const RowSums (&sums)[kRows], Place corner,
                             std::uint8_t* staging) const {
    Quads<kRows> quads;
    if (sizeof(Pixel) > 1 || byte_factor_ == 0) {
      pack(sums, quads, [&](int sum) { return divide<Pixel>(sum, divider_); });
    } else if (rounding_ == Rounding::nearest) {
      pack(sums, quads,
           [&](int sum) { return multiply_as_float<Rounding::nearest>(sum, byte_factor_); });
    } else {
      pack(sums, quads,
           [&](int sum) { return multiply_as_float<Rounding::toward_zero>(sum, byte_factor_); });
    }

    const int rows = min(output_.height - corner.y, kRows);
    const int samples = min(output_.samples - corner.x, kStripSamples);
    std::uint8_t* first = output_.row(corner.image, corner.y) + corner.x * sizeof(Pixel);
    if (aligned_ && rows == kRows && samples % 4 == 0) {
      store_aligned(quads, samples, first);
      return;
    }
    stage(quads, staging);
    constexpr int kRowLanes = kWarpSize / kRows;
    if (const int y = lane_index() / kRowLanes; y < rows) {
      store_unaligned<kRowLanes>(staging + y * kStagingPitch, samples * sizeof(Pixel),
                                 first + y * output_.row_stride);
    }
  }

 private:
  template <int kRows>
  using Quads = Quad<Pixel>[kRows][2];
  static constexpr int kQuadBytes = sizeof(Quad<Pixel>);
  static constexpr int kStagingPitch = staging_pitch(sizeof(Pixel));

  template <int kRows, class Divide>
  __device__ static void pack(const RowSums (&sums)[kRows], Quads<kRows>& quads, Divide quotient) {
#pragma unroll
    for (int y = 0; y < kRows; ++y) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const auto value = [&](int index) { return quotient(sums[y].at(half, index)); };
        quads[y][half] = pack_saturated<Pixel>(value(0), value(1), value(2), value(3));
      }
    }
  }

  template <int kRows>
  __device__ void store_aligned(const Quads<kRows>& quads, int samples, std::uint8_t* row) const {
    row += lane_index() * kQuadBytes;
    const int remaining = samples - 4 * lane_index();
#pragma unroll
    for (int y = 0; y < kRows; ++y, row += output_.row_stride) {
      auto* to = reinterpret_cast<Quad<Pixel>*>(row);
      if (remaining > 0) to[0] = quads[y][0];
      if (remaining > kHalfStripSamples) to[kWarpSize] = quads[y][1];
    }
  }

  template <int kRows>
  __device__ static void stage(const Quads<kRows>& quads, std::uint8_t* staging) {
#pragma unroll
    for (int y = 0; y < kRows; ++y) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        auto* to = reinterpret_cast<unsigned*>(staging + y * kStagingPitch +
                                               (half * kWarpSize + lane_index()) * kQuadBytes);
#pragma unroll
        for (int i = 0; i < kQuadBytes / 4; ++i) to[i] = quads[y][half].words[i];
      }
    }
    __syncwarp();
  }

  Destination output_;
  Divider<std::int32_t> divider_;
  float byte_factor_;
  Rounding rounding_;
  bool aligned_;
};

}  // namespace pixkern::cuda
