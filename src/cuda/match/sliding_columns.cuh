// A thread's share of its block's windows, as they slide down a picture, in doubles.
//
// The first threads, the heads, share the columns of the first window. Each of the others holds the
// column that its window gains over the one before, less the column that it loses. So a prefix sum
// over the block gives every window, at any width.
#pragma once

#include <type_traits>

#include "cuda/launch.cuh"
#include "cuda/match/pictures.cuh"
#include "cuda/ptx.cuh"

namespace pixkern::cuda::match {

template <int kChannels>
struct alignas(kChunkBytes) Moments {
  __device__ void add(const Moments& other) {
#pragma unroll
    for (int channel = 0; channel < kChannels; ++channel) sums[channel] += other.sums[channel];
    squares += other.squares;
    changes += other.changes;
    strays += other.strays;
    holes += other.holes;
    wear = max(wear, other.wear);
  }

  /// Of the samples less their pivots.
  double sums[kChannels];
  double squares;
  /// Between neighbours down the columns, and along the bottom row. A flat window has none.
  int changes;
  /// Samples that the sums leave out, and those of them that are not finite.
  int strays;
  int holes;
  /// The upper half of a double: the most squares that any thread has taken in.
  unsigned wear;
};

struct Windows {
  Pictures pictures;
  int width;
  int height;
  int heads;
};

/// Sums are taken of the samples within `reach` of those at one place.
struct Focus {
  int x;
  int y;
  double reach;
};

/// Only a careful one keeps the counts, and heeds the reach.
template <int kChannels, bool kIsCareful>
class SlidingColumns {
 public:
  /// The block's first window is at `corner`, and this thread's in column `x`.
  __device__ SlidingColumns(const Windows& windows, Place corner, int x, const Focus& focus)
      : windows_(windows), corner_(corner), reach_(focus.reach) {
    const bool is_head = x <= corner.x;
    first_ = is_head ? corner.x + static_cast<int>(threadIdx.x) : x + windows.width - 1;
    end_ = is_head ? corner.x + windows.width : 0;
    second_ = is_head ? first_ + windows.heads : x - 1;
    second_sign_ = !is_head ? -1 : second_ < end_ ? 1 : 0;
#pragma unroll
    for (int channel = 0; channel < kChannels; ++channel)
      pivots[channel] =
          has(channel) ? windows.pictures.pivot(corner.image, focus.y, focus.x, channel) : 0;
  }

  /// Takes all but the bottom row of the first windows.
  __device__ __forceinline__ void start() {
    for_channels([&](auto taker) {
      auto above = taker.row(0);
      auto first_above = above[first_];
      auto second_above = above[second_];
#pragma unroll 4
      for (int y = 0; y < windows_.height - 1; ++y) {
        const auto row = taker.row(y);
        const auto first = row[first_];
        const auto second = row[second_];
        taker.take(first, y > 0 && first != first_above, 1);
        taker.take(second, y > 0 && second != second_above, second_sign_);
        first_above = first;
        second_above = second;
      }
      for_other_columns([&](int x) {
        auto upper = above[x];
#pragma unroll 4
        for (int y = 0; y < windows_.height - 1; ++y) {
          const auto pixel = taker.row(y)[x];
          taker.take(pixel, y > 0 && pixel != upper, 1);
          upper = pixel;
        }
      });
    });
  }

  /// Moves to the windows `y` rows down, and gives the sum over this lane and those before it.
  __device__ __forceinline__ Moments<kChannels> move_to(int y) {
    int stripes = 0;
    for_channels([&](auto taker) {
      const int bottom = y + windows_.height - 1;
      const auto entering = taker.row(bottom);
      const auto above = taker.row(bottom - 1);
      const auto leaving = taker.row(y - 1);
      const auto top = taker.row(y);
      const auto slide = [&](int x, int sign) {
        const auto gained = entering[x];
        const auto lost = leaving[x];
        taker.take(gained, bottom > 0 && gained != above[x], sign);
        taker.take(lost, lost != top[x], y > 0 ? -sign : 0);
        if (kIsCareful && x - sign >= corner_.x && gained != entering[x - sign]) stripes += sign;
      };
      slide(first_, 1);
      slide(second_, second_sign_);
      for_other_columns([&](int x) { slide(x, 1); });
    });
    Moments<kChannels> all = {};
#pragma unroll
    for (int channel = 0; channel < kChannels; ++channel) {
      if (has(channel)) all.sums[channel] = warp_prefix(own_.sums[channel]);
    }
    all.squares = warp_prefix(own_.squares);
    all.wear = warp_maximum(__double2hiint(wear_));
    if constexpr (!kIsCareful) return all;
    all.changes = warp_prefix(own_.changes + stripes);
    if (__any_sync(~0U, (own_.strays | own_.holes) != 0)) {
      all.strays = warp_prefix(own_.strays);
      all.holes = warp_prefix(own_.holes);
    }
    return all;
  }

  double pivots[kChannels];

 private:
  /// Adds samples of one channel.
  template <class Pixel>
  struct Taker {
    __device__ PictureRow<Pixel> row(int y) const {
      const Place corner = columns.corner_;
      return columns.windows_.pictures.template row<Pixel>(corner.image, corner.y + y, channel);
    }

    __device__ __forceinline__ void take(Pixel pixel, bool is_change, int sign) const {
      const bool is_summed = !kIsCareful || abs(pixel - pivot) <= columns.reach_;
      const double distance = is_summed && sign != 0 ? pixel - pivot : 0;
      const double signed_distance = sign < 0 ? -distance : distance;
      sum += signed_distance;
      columns.own_.squares += signed_distance * distance;
      columns.wear_ += distance * distance;
      if constexpr (kIsCareful) {
        columns.own_.strays += is_summed ? 0 : sign;
        if constexpr (std::is_floating_point_v<Pixel>)
          columns.own_.holes += isfinite(pixel) ? 0 : sign;
        columns.own_.changes += is_change ? sign : 0;
      }
    }

    SlidingColumns& columns;
    int channel;
    double pivot;
    double& sum;
  };

  __device__ bool has(int channel) const {
    return channel == 0 || (channel < kChannels && channel < windows_.pictures.channels);
  }

  template <class Use>
  __device__ __forceinline__ void for_channels(Use use) {
#pragma unroll 1
    for (int channel = 0; has(channel); ++channel) {
      // A choice would become an index, and send the whole thread's state to memory.
      double pivot = kChannels == 1 ? pivots[0] : 0;
#pragma unroll
      for (int i = 0; i < kChannels && kChannels > 1; ++i)
        pivot += (i == channel ? 1.0 : 0.0) * pivots[i];
      double sum = 0;
      with_pixel(windows_.pictures.type,
                 [&](auto pixel) { use(Taker<decltype(pixel)>{*this, channel, pivot, sum}); });
#pragma unroll
      for (int i = 0; i < kChannels; ++i) own_.sums[i] += kChannels == 1 || i == channel ? sum : 0;
    }
  }

  /// Those of a head past its second, under a wide window.
  template <class Use>
  __device__ __forceinline__ void for_other_columns(Use use) const {
#pragma unroll 1
    for (int x = second_ + windows_.heads; x < end_; x += windows_.heads) use(x);
  }

  const Windows& windows_;
  Place corner_;
  double reach_;
  int first_;
  int second_;
  int second_sign_;
  int end_;
  Moments<kChannels> own_ = {};
  double wear_ = 0;
};

}  // namespace pixkern::cuda::match
