// A uint8 template in a block's shared memory. Each block lays it out for itself, while its first
// tile loads, so that a template on the GPU takes no launch of its own.
#pragma once

#include <cstdint>

#include "core/match_score.hpp"
#include "core/rounding.hpp"
#include "cuda/band_plan.hpp"
#include "cuda/ptx.cuh"

namespace pixkern::cuda::match {

/// Its lines are those of band_plan.hpp, with a digit for each channel and then one for the mask.
template <int kWarps>
struct ByteTemplate {
  struct Totals {
    int count;
    int sum;
    int squares;
  };

  /// What a block finds.
  struct Parts {
    Totals of[kMaxChannels][kWarps];
  };

  explicit ByteTemplate(const Matching& job)
      : pixels(TemplatePixels::of(job.pattern, job.mask)),
        bands(job.width(), job.height(), job.channels() + (job.mask ? 1 : 0)),
        score(job.score) {}

  /// A barrier must follow.
  template <bool kIsMasked>
  __device__ void lay_out(std::uint8_t* lines, Parts& parts) const {
    const auto thread = static_cast<int>(threadIdx.x);
    if (thread < kBandOutputs) lines[thread] = 0;
#pragma unroll 1
    for (int channel = 0; channel < channels(); ++channel) {
      Totals own = {};
#pragma unroll 4
      for (int i = thread; i < bands.rows * bands.line_bytes; i += kWarps * kWarpSize) {
        const int y = by_line.of_magnitude(i);
        const int x = i - y * bands.line_bytes;
        const bool is_kept = x < pixels.width && (!kIsMasked || pixels.keeps(x, y));
        const int tap = is_kept ? *pixels.pattern.at(0, y, x, channel) : 0;
        lines[bands.line(channel, 0) + i] = is_kept ? tap - ByteChannel::kOffset : 0;
        if (kIsMasked) lines[bands.line(channels(), 0) + i] = is_kept ? 1 : 0;
        own = {own.count + (is_kept ? 1 : 0), own.sum + tap, own.squares + tap * tap};
      }
      const auto total = [](int part) { return static_cast<int>(warp_sum(part)); };
      parts.of[channel][thread / kWarpSize] = {total(own.count), total(own.sum),
                                               total(own.squares)};
    }
  }

  __device__ static Totals totals(const Parts& parts, int channel) {
    Totals all = {};
#pragma unroll
    for (const auto& [count, sum, squares] : parts.of[channel])
      all = {all.count + count, all.sum + sum, all.squares + squares};
    return all;
  }

  __device__ ByteChannel channel(const Parts& parts, int index) const {
    const auto [count, sum, squares] = totals(parts, index);
    return {score, count, sum, squares};
  }

  __device__ ByteScorer scorer(const Parts& parts) const {
    float energy = 0;
#pragma unroll 1
    for (int index = 0; index < channels(); ++index)
      energy += static_cast<float>(channel(parts, index).template_energy);
    return {score, totals(parts, 0).count, energy};
  }

  PIXKERN_PORTABLE int channels() const { return pixels.pattern.channels; }

  TemplatePixels pixels;
  BandShape bands;
  Score score;
  Divider<std::int32_t> by_line{bands.line_bytes, Rounding::toward_zero};
};

}  // namespace pixkern::cuda::match
