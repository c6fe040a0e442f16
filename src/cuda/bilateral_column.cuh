// What the bilateral kernels share: a thread's column of points, and the weight between two.
//
// Adjacent threads have adjacent columns. A column is one group of a pixel's channels, so under
// `channelwise` a pixel has several, and its neighbour is that many columns away.
#pragma once

#include <cstdint>

#include "core/bilateral_point.hpp"
#include "cuda/launch.cuh"
#include "cuda/ptx.cuh"

namespace pixkern::cuda {

template <class Form>
using Point = Channels<Form::kFields>;
template <class Form>
using Sums = Channels<Form::kValues + 1>;

/// The output, with a sample for each column.
inline Shape columns_of(const Bilateral& job) {
  return {job.width, job.height, job.groups(), job.pictures};
}

/// `space` is the exponent that equal points would have.
template <class Form>
__device__ float weight_between(const Point<Form>& a, const Point<Form>& b, float space,
                                float range_factor) {
  constexpr bool kIsL1 = Form::kIsL1 && Form::kKeys > 1;
  const auto difference = [&](int key) {
    return b[Form::kFirstKey + key] - a[Form::kFirstKey + key];
  };
  if constexpr (!Form::kIsKeyed && !kIsL1) {
#pragma unroll
    for (int key = 0; key < Form::kKeys; ++key) space -= difference(key) * difference(key);
    return power_of_two(space);
  }
  const auto term = [&](int key) {
    return kIsL1 ? fabsf(difference(key)) : difference(key) * difference(key);
  };
  float sum = term(0);
#pragma unroll
  for (int key = 1; key < Form::kKeys; ++key) sum += term(key);
  if constexpr (!Form::kIsKeyed) return power_of_two(space - sum * sum);
  return power_of_two(space + range_factor * fmaxf(kIsL1 ? sum * sum : sum, 0));
}

/// Adds a neighbour to the sums of a centre.
template <class Form>
__device__ void add_tap(Sums<Form>& sums, const Point<Form>& centre, const Point<Form>& neighbour,
                        float weight) {
#pragma unroll
  for (int i = 0; i < Form::kValues; ++i)
    sums[i] += weight * (Form::kIsKeyed ? neighbour[i] : neighbour[i] - centre[i]);
  sums[Form::kValues] += Form::kIsKeyed ? weight * neighbour[Form::kValues] : weight;
}

/// kRows rows of a column, which may lie past the picture. All of a warp must use it together.
template <class Form, int kRows>
class Column {
 public:
  /// `top` counts columns and the output's rows.
  __device__ Column(const Bilateral& job, Place top)
      : job_(job),
        top_(top),
        x_(pixel_of(top.x, job.groups())),
        group_(top.x - x_ * job.groups()),
        folded_x_(job.x_axis.fold(x_)),
        folded_y_(job.y_axis.fold(job.top + top.y + lane_index())) {
    static_assert(kRows <= kWarpSize);
  }

  __device__ void load(Point<Form> (&points)[kRows]) const {
    Samples samples;
    read(samples);
    const Encoding encoding(job_);
#pragma unroll
    for (int i = 0; i < kRows; ++i)
      points[i] = Form::encode(encoding, samples.values[i], samples.keys[i]);
  }

  /// Writes the pixels that lie inside the output, if `is_wanted`. Row i has sums[i].
  __device__ void store(const Sums<Form>* sums, bool is_wanted) const {
    Samples samples;
    read(samples);
    const Encoding encoding(job_);
#pragma unroll
    for (int i = 0; i < kRows; ++i)
      samples.values[i] = Form::decode(encoding, samples.values[i], samples.keys[i], sums[i]);
    if (is_wanted && x_ < job_.width) write(samples.values);
  }

  __device__ int x() const { return x_; }
  __device__ int group() const { return group_; }

 private:
  struct Samples {
    Channels<Form::kValues> values[kRows];
    Channels<Form::kKeys> keys[kRows] = {};
  };

  __device__ void read(Samples& samples) const {
    read(job_.input, samples.values);
    if constexpr (Form::kIsKeyed) read(job_.guide, samples.keys);
  }

  /// A filled place reads pixel 0 instead, so that the loads need no tests.
  template <int kCount>
  __device__ void read(const InputRaster& raster, Channels<kCount> (&samples)[kRows]) const {
    const std::int64_t lane_offset = max(folded_y_, 0) * raster.row_stride;
    const std::uint8_t* starts[kCount];
#pragma unroll
    for (int c = 0; c < kCount; ++c)
      starts[c] = raster.at(top_.image, 0, max(folded_x_, 0), group_ + c);
    std::int64_t offsets[kRows];
#pragma unroll
    for (int i = 0; i < kRows; ++i) offsets[i] = __shfl_sync(~0U, lane_offset, i);
    with_pixel(raster.type, [&](auto pixel) {
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
#pragma unroll
        for (int c = 0; c < kCount; ++c)
          samples[i][c] =
              static_cast<float>(*reinterpret_cast<const decltype(pixel)*>(starts[c] + offsets[i]));
      }
    });
    const unsigned filled_rows = __ballot_sync(~0U, folded_y_ == kFilled);
    const unsigned filled = folded_x_ == kFilled ? ~0U : filled_rows;
    if (filled == 0) return;
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
#pragma unroll
      for (int c = 0; c < kCount; ++c) {
        if ((filled >> i & 1) != 0) samples[i][c] = job_.fill;
      }
    }
  }

  __device__ void write(const Channels<Form::kValues> (&samples)[kRows]) const {
    const OutputRaster& output = job_.output;
    const int rows = job_.height - top_.y;
    with_pixel(output.type, [&](auto pixel) {
      using Pixel = decltype(pixel);
#pragma unroll
      for (int c = 0; c < Form::kValues; ++c) {
        if (c > 0 && c >= output.channels) break;
        std::uint8_t* to = output.at(top_.image, top_.y, x_, group_ + c);
#pragma unroll
        for (int i = 0; i < kRows; ++i, to += output.row_stride) {
          if (i < rows)
            *reinterpret_cast<Pixel*>(to) = job_.last_step.template pixel<Pixel>(samples[i][c]);
        }
      }
    });
  }

  const Bilateral& job_;
  Place top_;
  int x_;
  int group_;
  int folded_x_;
  /// Lane i holds that of row i.
  int folded_y_;
};

}  // namespace pixkern::cuda
