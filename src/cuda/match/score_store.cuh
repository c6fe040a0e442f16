// A warp's rows of scores on their way to a map of any alignment, and the key of their best.
#pragma once

#include <cstdint>

#include "cuda/band_product.cuh"
#include "cuda/match/steps.hpp"
#include "cuda/views.cuh"

namespace pixkern::cuda::match {

/// Orders merits as unsigned numbers. NaN gets 0, which is below all.
__device__ inline unsigned key_of(float merit) {
  const unsigned bits = __float_as_uint(merit);
  return isnan(merit) ? 0 : bits ^ (static_cast<int>(bits) < 0 ? ~0U : 0x80000000);
}

struct ScoreOutput {
  explicit ScoreOutput(const Work& work)
      : rows(Destination::of(work.job.output)),
        patches(work.job.output.shape, kPatchColumns, kPatchRows),
        leads(work.leads),
        score(work.job.score),
        is_aligned(rows.has_strides_of(kChunkBytes) && low_bits(rows.data) % kChunkBytes == 0) {}

  /// For one thread of the patch that holds `place`.
  __device__ void leave_lead(Place place, unsigned key, bool is_defined) const {
    leads.bounds[(place.image * patches.down + place.y / kPatchRows) * patches.across +
                 place.x / kPatchColumns] = key;
    if (place.x == 0 && place.y == 0) leads.states[place.image] = {0, is_defined, false};
  }

  Destination rows;
  Tiling patches;
  Leads leads;
  Score score;
  bool is_aligned;
};

class ScoreStore {
 public:
  /// `staging` is the warp's own, and holds a strip.
  __device__ ScoreStore(const ScoreOutput& output, Place corner, float* staging)
      : output_(output),
        columns_(output.rows.samples - corner.x),
        row_(output.rows.row(corner.image, corner.y) + 4 * std::int64_t{corner.x}),
        staging_(staging) {}

  /// Takes a lane's four in each half of the next row.
  __device__ __forceinline__ void operator()(const float (&scores)[2][4]) {
    auto* row = reinterpret_cast<float*>(row_);
    row_ += output_.rows.row_stride;
    const auto put_quads = [&](float* to) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const auto& [a, b, c, d] = scores[half];
        reinterpret_cast<float4*>(to)[half * kWarpSize + lane_index()] = {a, b, c, d};
      }
    };
    if (output_.is_aligned && columns_ >= kStripSamples) {
      put_quads(row);
#pragma unroll
      for (int i = 0; i < 8; ++i) note(scores[i / 4][i % 4]);
      return;
    }
    __syncwarp();
    put_quads(staging_);
    __syncwarp();
    const auto put_if = [&](auto is_wanted) {
#pragma unroll
      for (int x = 0; x < kStripSamples; x += kWarpSize) {
        const float score = (staging_ + lane_index())[x];
        if (!is_wanted(x)) continue;
        (row + lane_index())[x] = score;
        note(score);
      }
    };
    if (columns_ >= kStripSamples) {
      put_if([](int) { return true; });
    } else {
      put_if([&](int x) { return x < columns_ - lane_index(); });
    }
  }

  __device__ unsigned best_key() const { return warp_maximum(key_of(0 + best_)); }

 private:
  __device__ void note(float score) { best_ = fmaxf(best_, sign_ * score); }

  const ScoreOutput& output_;
  int columns_;
  std::uint8_t* row_;
  float* staging_;
  float sign_ = merit_of(output_.score, 1);
  float best_ = NAN;
};

}  // namespace pixkern::cuda::match
