// Slides each window's moments over the picture in doubles, and scores it with the transforms'
// sums.
//
// A block walks down a strip. Its first threads share the columns of the first window. Each of the
// others holds the column that its window gains over the one before, less the column that it loses,
// so a prefix sum over the block gives every window, at any width. Subtraction leaves errors, which
// are bounded as they grow. Counts have none, and so tell which windows are flat, or not finite.
// Instruction issue limits the speed.
#include <algorithm>

#include "cuda/chosen.cuh"
#include "cuda/match/pictures.cuh"
#include "cuda/match/steps.hpp"
#include "cuda/views.cuh"

namespace pixkern::cuda::match {
namespace {

constexpr int kMostThreads = 512;
constexpr int kMostWarps = kMostThreads / kWarpSize;

template <int kChannels>
struct alignas(kChunkBytes) Moments {
  __device__ void add(const Moments& other) {
#pragma unroll
    for (int channel = 0; channel < kChannels; ++channel) sums[channel] += other.sums[channel];
    squares += other.squares;
    changes += other.changes;
    holes += other.holes;
    wear = max(wear, other.wear);
  }

  double sums[kChannels];
  double squares;
  /// Between neighbouring samples.
  int changes;
  /// Samples that are not finite.
  int holes;
  /// The upper half of a double: the most squares that any thread has taken in.
  unsigned wear;
};

struct Arguments {
  Pictures pictures;
  Destination output;
  Transformed transformed;
  const TemplateSummary* summary;
  Doubts doubts;
  Tiling tiling;
  Score score;
  Wholeness whole;
  int width;
  int height;
  /// The threads that share the first window.
  int heads;
  /// The largest magnitude of the pixels' type.
  double range;
  /// What a thread's sums may be out by.
  double error_of_wear;
  bool is_masked;
  /// Whether doubles hold the sums exactly, with enough to spare for telling a flat window.
  bool is_exact;
};

/// One thread's columns.
template <int kChannels>
class Columns {
 public:
  __device__ Columns(const Arguments& arguments, Place corner, int x)
      : arguments_(arguments),
        corner_(corner),
        is_head_(x <= corner.x),
        first_(is_head_ ? corner.x + static_cast<int>(threadIdx.x) : x + arguments.width - 1),
        end_(is_head_ ? corner.x + arguments.width : first_ + 1),
        lost_(x - 1) {
#pragma unroll
    for (int channel = 0; channel < kChannels; ++channel) {
      pivots[channel] = channel < arguments.pictures.channels
                            ? arguments.pictures.pivot(corner.image, corner.y, corner.x, channel)
                            : 0;
    }
  }

  /// Moves the windows down to row `y`, which starts at 1 - height.
  template <class Pixel, bool kIsExact>
  __device__ __forceinline__ void slide(int y, bool is_full) {
    const int bottom = corner_.y + y + arguments_.height - 1;
    stripes_ = 0;
#pragma unroll
    for (int channel = 0; channel < kChannels; ++channel) {
      if (channel > 0 && channel >= arguments_.pictures.channels) break;
      take_row<Pixel, kIsExact, 1>(channel, bottom, max(bottom - 1, corner_.y), is_full);
      if (is_full && y > 0)
        take_row<Pixel, kIsExact, -1>(channel, corner_.y + y - 1, corner_.y + y, false);
    }
  }

  /// The sum over this lane and those before it.
  __device__ __forceinline__ Moments<kChannels> prefix() const {
    Moments<kChannels> all = {};
#pragma unroll
    for (int channel = 0; channel < kChannels; ++channel) {
      if (channel == 0 || channel < arguments_.pictures.channels)
        all.sums[channel] = warp_prefix(own_.sums[channel]);
    }
    all.squares = warp_prefix(own_.squares);
    if (arguments_.is_exact) return all;
    all.changes = warp_prefix(own_.changes + stripes_);
    if (__any_sync(~0U, own_.holes != 0)) all.holes = warp_prefix(own_.holes);
    all.wear = warp_maximum(__double2hiint(wear_));
    return all;
  }

  double pivots[kChannels];

 private:
  /// A window is flat if none of its columns changes, and its bottom row has no stripes.
  template <class Pixel, bool kIsExact, int kSign>
  __device__ __forceinline__ void take_row(int channel, int y, int neighbour, bool seeks_stripes) {
    const auto row = arguments_.pictures.row<Pixel>(corner_.image, y, channel);
    const auto other = arguments_.pictures.row<Pixel>(corner_.image, neighbour, channel);
    const auto take = [&](int x, int sign, int beside) {
      const Pixel pixel = row[x];
      const bool is_hole = std::is_floating_point_v<Pixel> && !isfinite(static_cast<float>(pixel));
      const double distance = is_hole ? 0 : pixel - pivots[channel];
      const double signed_distance = sign > 0 ? distance : -distance;
      own_.sums[channel] += signed_distance;
      own_.squares += signed_distance * distance;
      if constexpr (!kIsExact) {
        if (kSign > 0) wear_ += distance * distance;
        if (is_hole) own_.holes += sign;
        if (neighbour != y && pixel != other[x]) own_.changes += sign;
        if (seeks_stripes && beside >= corner_.x && pixel != row[beside]) stripes_ += sign;
      }
    };
    if (is_head_) {
#pragma unroll 2
      for (int x = first_; x < end_; x += arguments_.heads) take(x, kSign, x - 1);
    } else {
      take(first_, kSign, first_ - 1);
      take(lost_, -kSign, lost_ + 1);
    }
  }

  const Arguments& arguments_;
  Place corner_;
  bool is_head_;
  int first_;
  int end_;
  int lost_;
  Moments<kChannels> own_ = {};
  int stripes_ = 0;
  double wear_ = 0;
};

/// Calls `use(pixel, is_exact)` with values whose types say so.
template <class Use>
__device__ __forceinline__ void with_kind(const Arguments& arguments, Use use) {
  with_pixel(arguments.pictures.type, [&](auto pixel) {
    if constexpr (sizeof pixel <= 2) {
      if (arguments.is_exact) {
        use(pixel, std::true_type());
        return;
      }
    }
    use(pixel, std::false_type());
  });
}

/// What the transforms know of a window, and the sliding sums of its box.
template <int kChannels>
__device__ __forceinline__ SharedSums<kChannels> sums_of(const Arguments& arguments, Place window,
                                                         double cross,
                                                         const Moments<kChannels>& box,
                                                         const double (&pivots)[kChannels],
                                                         int tile, double peak) {
  const Transformed& transformed = arguments.transformed;
  const int channels = arguments.pictures.channels;
  const double terms = arguments.summary->count * channels;
  constexpr double kError = kTransformError<double>;
  SharedSums<kChannels> sums = {};
  sums.cross = cross;
  sums.noise = kError * kError * peak * peak * terms;
  if (!arguments.is_exact && box.changes == 0 && box.holes == 0) {
#pragma unroll
    for (int channel = 0; channel < kChannels; ++channel) {
      if (channel < channels)
        sums.pivots[channel] = arguments.pictures.sample(window.image, window.y, window.x, channel);
    }
  } else if (arguments.is_masked) {
    const double* own = transformed.sums + window.x +
                        (window.image * arguments.output.height + window.y) * transformed.pitch;
    sums.squares = own[transformed.plane];
#pragma unroll
    for (int channel = 0; channel < kChannels; ++channel) {
      if (channel >= channels) break;
      sums.sums[channel] = own[(2 + channel) * transformed.plane];
      if (transformed.pivots != nullptr)
        sums.pivots[channel] = transformed.pivots[channel * transformed.tiling.count + tile];
    }
    sums.error = box.holes != 0 ? INFINITY : 3 * kError * peak * peak * terms;
    if (arguments.whole.pixels) sums.round_if_sure();
  } else {
#pragma unroll
    for (int channel = 0; channel < kChannels; ++channel) {
      sums.pivots[channel] = pivots[channel];
      sums.sums[channel] = box.sums[channel];
    }
    sums.squares = box.holes != 0 ? NAN : box.squares;
    const double wear = __hiloint2double(static_cast<int>(box.wear), 0);
    sums.error = arguments.error_of_wear * wear * (threadIdx.x + 1);
  }
  return sums;
}

template <int kChannels>
__global__ void __launch_bounds__(kMostThreads, kChannels == 1 ? 2 : 1)
    score_windows(const __grid_constant__ Arguments arguments) {
  // Rows take turns, so that each needs only one barrier.
  __shared__ Moments<kChannels> totals[2][kMostWarps];
  const Transformed& transformed = arguments.transformed;
  const Destination& output = arguments.output;
  const FftTiling& tiles = transformed.tiling;
  const Place corner = arguments.tiling.place(static_cast<int>(blockIdx.x));
  const int x = corner.x + static_cast<int>(threadIdx.x) + 1 - arguments.heads;
  const bool has_window = x >= corner.x && x < output.samples;
  const int rows = min(output.height - corner.y, arguments.tiling.tile_rows);
  const int warp = warp_index();
  const bool slides = !arguments.is_masked || !arguments.is_exact;
  follow_previous_kernel();

  Columns<kChannels> columns(arguments, corner, x);
  if (slides) {
    with_kind(arguments, [&](auto pixel, auto is_exact) {
#pragma unroll 4
      for (int y = 1 - arguments.height; y < 0; ++y)
        columns.template slide<decltype(pixel), is_exact>(y, false);
    });
  }
  const Scorer scorer(arguments.score, arguments.whole, *arguments.summary);
  int tile = 0;
  int rows_in_tile = 0;
  double peak = arguments.range;
  for (int y = 0; y < rows; ++y, --rows_in_tile) {
    const Place window = {corner.image, x, corner.y + y};
    const int row = window.image * output.height + window.y;
    const double cross = has_window ? __ldcs(transformed.sums + row * transformed.pitch + x) : 0;
    if (rows_in_tile == 0 && has_window && transformed.surveys != nullptr) {
      rows_in_tile = tiles.y.step - window.y % tiles.y.step;
      tile = (window.image * tiles.down + window.y / tiles.y.step) * tiles.across +
             x / (2 * tiles.x.step);
      // A survey drops the lower half of a magnitude.
      peak = __uint_as_float(min(transformed.surveys[tile].loudest | 0xFFFF, 0x7F800000U));
    }
    Moments<kChannels> box = {};
    if (slides) {
      with_kind(arguments, [&](auto pixel, auto is_exact) {
        columns.template slide<decltype(pixel), is_exact>(y, true);
      });
      box = columns.prefix();
      if (lane_index() == kWarpSize - 1) totals[y % 2][warp] = box;
      __syncthreads();
      for (int earlier = 0; earlier < warp; ++earlier) box.add(totals[y % 2][earlier]);
    }
    Verdict verdict = {0, true};
    if (has_window) {
      verdict = scorer(sums_of(arguments, window, cross, box, columns.pivots, tile, peak));
      reinterpret_cast<float*>(output.row(window.image, window.y))[x] = verdict.score;
    }
    const unsigned place = append_if(!verdict.is_trusted, arguments.doubts.count);
    if (!verdict.is_trusted) arguments.doubts.windows[place] = row * output.samples + x;
  }
}

}  // namespace

void score_moments(const Work& work, const Summarised& pattern, const Transformed& transformed,
                   Doubts doubts) {
  const Matching& job = work.job;
  const Shape& shape = job.output.shape;
  const bool is_grey = job.channels() == 1;
  const int threads = job.width() <= 2 * kWarpSize ? kMostThreads / 2 : kMostThreads;
  const int heads = std::min(divide_up(job.width(), 2), threads / 2);
  const int columns = threads - heads + 1;
  // A strip first sums a whole window, so strips are as tall as one wave of them allows.
  const int resident = work.gpu.multiprocessors * (is_grey ? 2 : 1) * kMostThreads / threads;
  const std::int64_t down = resident / Tiling::count_of(shape, columns, shape.height);
  constexpr int kMostRows = 256;
  const auto rows = static_cast<int>(std::clamp<std::int64_t>(
      divide_up(shape.height, std::max<std::int64_t>(down, 1)), 4, kMostRows));
  const double range = std::max(-lowest_of(job.input.type), highest_of(job.input.type));
  const double span = highest_of(job.input.type) - lowest_of(job.input.type);
  const double squares = span * span * job.channels() * job.height();
  const bool is_exact =
      squares * job.width() < 0x1p46 && squares * (job.width() + 2 * threads) < 0x1p53;
  const double roundings =
      1.0 * job.channels() * std::max(divide_up(job.width(), heads), 2) * (job.height() + 2 * rows);
  const Tiling tiling(shape, columns, rows);
  launch(is_grey ? score_windows<1> : score_windows<kMaxChannels>, {tiling.count, threads, 0},
         work.gpu, work.stream,
         Arguments{Pictures::of(job), Destination::of(job.output), transformed, pattern.summary,
                   doubts, tiling, job.score, Wholeness::of(job), job.width(), job.height(), heads,
                   range, 0x1p-53 * roundings, job.mask.has_value(), is_exact});
}

}  // namespace pixkern::cuda::match
