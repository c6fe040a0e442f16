// A window's sums and the bounds on their errors, from the transforms and from its sliding box.
#pragma once

#include <cstdint>

#include "cuda/match/sliding_columns.cuh"
#include "cuda/match/steps.hpp"
#include "cuda/views.cuh"

namespace pixkern::cuda::match {

/// A bit for each of a thread's rows.
using RowSet = std::uint64_t;

struct StripArguments : Windows {
  Destination output;
  Transformed transformed;
  const TemplateSummary* summary;
  Doubts doubts;
  Tiling tiling;
  Score score;
  Wholeness whole;
  /// The largest magnitude of the pixels' type.
  double range;
  /// What a thread's sums may be out by.
  double error_of_wear;
  bool is_masked;
  /// Whether doubles hold the sums exactly, with enough to spare for telling a flat window.
  bool is_exact;
  /// For each thread, the windows that the first launch leaves to the second.
  RowSet* left_over;
};

/// The bounds on the transforms' errors in the tile that holds a window.
struct TileErrors {
  TileErrors() = default;
  __device__ TileErrors(const StripArguments& arguments, Place window) {
    const FftTiling& tiles = arguments.transformed.tiling;
    const Survey* surveys = arguments.transformed.surveys;
    const int row = window.y / tiles.y.step;
    index = (window.image * tiles.down + row) * tiles.across + window.x / (2 * tiles.x.step);
    end = (row + 1) * tiles.y.step;
    // A survey drops the lower half of a magnitude.
    const double peak =
        surveys == nullptr ? arguments.range : __uint_as_float(surveys[index].loudest | 0xFFFF);
    const double count = arguments.summary->count;
    const double share = transform_error<double>(count);
    const double largest_square = arguments.pictures.channels * peak * peak;
    noise = share * share * largest_square;
    masked_error = masked_spread_error(count, largest_square);
  }

  int index = 0;
  /// The first row beneath it.
  int end = 0;
  double noise = 0;
  double masked_error = 0;
};

/// `own` is the window's place in the first plane of the transforms' sums.
template <int kChannels>
__device__ __forceinline__ SharedSums<kChannels> masked_sums(const StripArguments& arguments,
                                                             const double* own,
                                                             const TileErrors& tile) {
  const Transformed& transformed = arguments.transformed;
  SharedSums<kChannels> sums = {};
  sums.squares = own[transformed.plane];
#pragma unroll
  for (int channel = 0; channel < kChannels; ++channel) {
    if (channel >= arguments.pictures.channels) break;
    sums.sums[channel] = own[(2 + channel) * transformed.plane];
    if (transformed.pivots != nullptr)
      sums.pivots[channel] = transformed.pivots[channel * transformed.tiling.count + tile.index];
  }
  sums.error = tile.masked_error;
  if (arguments.whole.pixels) sums.round_if_sure();
  return sums;
}

template <int kChannels>
__device__ __forceinline__ SharedSums<kChannels> slid_sums(const StripArguments& arguments,
                                                           const Moments<kChannels>& box,
                                                           const double (&pivots)[kChannels]) {
  SharedSums<kChannels> sums = {};
#pragma unroll
  for (int channel = 0; channel < kChannels; ++channel) {
    sums.pivots[channel] = pivots[channel];
    sums.sums[channel] = box.sums[channel];
  }
  sums.squares = box.holes != 0 ? NAN : box.squares;
  const double wear = __hiloint2double(static_cast<int>(box.wear), 0);
  sums.error = arguments.error_of_wear * wear * (threadIdx.x + 1);
  return sums;
}

template <int kChannels>
__device__ __forceinline__ SharedSums<kChannels> flat_sums(const Pictures& pictures, Place window) {
  SharedSums<kChannels> sums = {};
#pragma unroll
  for (int channel = 0; channel < kChannels; ++channel) {
    if (channel < pictures.channels)
      sums.pivots[channel] = pictures.sample(window.image, window.y, window.x, channel);
  }
  return sums;
}

template <bool kIsCareful, int kChannels>
__device__ __forceinline__ SharedSums<kChannels> moments_of(const StripArguments& arguments,
                                                            Place window, const double* own,
                                                            const TileErrors& tile,
                                                            const Moments<kChannels>& box,
                                                            const double (&pivots)[kChannels]) {
  if (kIsCareful && box.changes == 0 && box.holes == 0)
    return flat_sums<kChannels>(arguments.pictures, window);
  auto sums = arguments.is_masked ? masked_sums<kChannels>(arguments, own, tile)
                                  : slid_sums(arguments, box, pivots);
  if (box.strays != 0) sums.error = HUGE_VAL;
  return sums;
}

}  // namespace pixkern::cuda::match
