// Components to RGB: upsampling and colour.
//
// A warp takes four rows of 256 pixels, and a lane eight pixels of each. A pixel's chroma is two
// dot products of four bytes. The rows leave through shared memory, in whole chunks whatever their
// alignment. Memory limits it.
#include "cuda/jpeg/jpeg.hpp"
#include "cuda/jpeg/store_bytes.cuh"

namespace pixkern::cuda::jpeg {
namespace {

constexpr int kWarps = 4;
constexpr int kWarpRows = 4;
constexpr int kLanePixels = 8;
constexpr int kWarpPixels = kWarpSize * kLanePixels;
constexpr int kPlaneWords = kWarpPixels / 4;

struct Arguments {
  Rows<const std::uint8_t> components[3];
  OutputRaster pixels;
  int width;
  int height;
  Upsampling rule;
  Tiling tiling;
};

/// Interleaved, or plane after plane. The spare word also spreads the rows over the banks.
struct Stage {
  unsigned rows[kWarpRows][3 * kPlaneWords + 1];
};

enum class Chroma { none, whole, halved };

/// A lane's four columns of halved chroma, and one to either side.
class Neighbourhood {
 public:
  __device__ Neighbourhood(const Upsampling& rule, int x) {
    const int last = rule.columns - 1 - x / 2;
    left_ = x > 0 ? -1 : 0;
    right_ = min(4, last);
    // Bytes 0 to 3 are the four, and byte 4 is one to the side.
    const auto byte = [=](int column) { return column > last ? last : column; };
    left_selector_ = 4 | byte(1) << 8 | byte(2) << 12;
    right_selector_ = byte(1) | byte(2) << 4 | byte(3) << 8 | 4 << 12;
  }

  /// Columns -1 to 2, and 1 to 4.
  __device__ uint2 load(const std::uint8_t* row) const {
    const unsigned four = *reinterpret_cast<const unsigned*>(row);
    return {__byte_perm(four, row[left_], left_selector_),
            __byte_perm(four, row[right_], right_selector_)};
  }

 private:
  int left_;
  int right_;
  unsigned left_selector_;
  unsigned right_selector_;
};

/// One picture's packed plane, from a lane's first column.
class Columns {
 public:
  __device__ Columns(const Rows<const std::uint8_t>& plane, int picture, int x)
      : top_(pinned(plane.row(picture, 0) + x)), stride_(plane.samples) {}

  __device__ const std::uint8_t* row(unsigned y) const {
    return as_global<const std::uint8_t>(top_ + std::uint64_t{y} * stride_);
  }
  __device__ uint2 eight(int y) const { return *reinterpret_cast<const uint2*>(row(y)); }

 private:
  const std::uint8_t* top_;
  unsigned stride_;
};

__device__ inline int byte_of(uint2 bytes, int index) {
  return static_cast<int>(__byte_perm(index < 4 ? bytes.x : bytes.y, 0, 0x4440 + index % 4));
}

/// Less 128.
template <Chroma kChroma>
__device__ __forceinline__ void load_chroma(const Rows<const std::uint8_t>& plane,
                                            const Upsampling& rule, Place place,
                                            int (&samples)[kLanePixels]) {
  if constexpr (kChroma == Chroma::whole) {
    const uint2 bytes = Columns(plane, place.image, place.x).eight(place.y);
#pragma unroll
    for (int i = 0; i < kLanePixels; ++i) samples[i] = byte_of(bytes, i) - 128;
  } else if constexpr (kChroma == Chroma::halved) {
    const Columns columns(plane, place.image, place.x / 2);
    const Neighbourhood around(rule, place.x);
    const uint2 nearest = around.load(columns.row(rule.nearest_row(place.y)));
    const uint2 far = around.load(columns.row(rule.far_row(place.y)));
#pragma unroll
    for (int i = 0; i < kLanePixels; ++i) {
      const unsigned pair =
          i % 2 == 0 ? rule.side | rule.centre() << 8 : rule.centre() | rule.side << 8;
      const unsigned weights = pair << 8 * ((i % 4 + 1) / 2);
      const unsigned start = rule.bias(i) - 16 * 128;
      const unsigned sum = __dp4a(i < 4 ? nearest.x : nearest.y, 3 * weights,
                                  __dp4a(i < 4 ? far.x : far.y, weights, start));
      samples[i] = static_cast<int>(sum) >> 4;
    }
  }
}

template <Chroma kChroma>
__device__ __forceinline__ void stage_row(const Arguments& arguments, Place place, unsigned* row) {
  const uint2 luma = Columns(arguments.components[0], place.image, place.x).eight(place.y);
  int u[kLanePixels] = {};
  int v[kLanePixels] = {};
  load_chroma<kChroma>(arguments.components[1], arguments.rule, place, u);
  load_chroma<kChroma>(arguments.components[2], arguments.rule, place, v);
  int samples[3 * kLanePixels];
#pragma unroll
  for (int i = 0; i < kLanePixels; ++i) {
    const auto [red, green, blue] = rgb_of(byte_of(luma, i), u[i], v[i]);
    samples[3 * i] = red;
    samples[3 * i + 1] = green;
    samples[3 * i + 2] = blue;
  }
  const auto word = [&](int first, int step) {
    const int* at = samples + first;
    return pack_saturated<std::uint8_t>(at[0], at[step], at[2 * step], at[3 * step]).words[0];
  };
  if (arguments.pixels.pixel_stride == 1) {
#pragma unroll
    for (int i = 0; i < 6; ++i)
      row[i / 2 * kPlaneWords + 2 * lane_index() + i % 2] = word(i / 2 + 12 * (i % 2), 3);
  } else {
#pragma unroll
    for (int i = 0; i < 6; ++i) row[6 * lane_index() + i] = word(4 * i, 1);
  }
}

template <Chroma kChroma>
__global__ void __launch_bounds__(kWarps* kWarpSize)
    merge_rows(const __grid_constant__ Arguments arguments) {
  Stage& stage = shared_memory<Stage>()[warp_index()];
  const auto index = static_cast<int>(blockIdx.x * kWarps + warp_index());
  const auto [picture, left, top] = arguments.tiling.place(index);
  follow_previous_kernel();
  if (index >= arguments.tiling.count) return;
  if (const int x = left + kLanePixels * lane_index(); x < arguments.width) {
#pragma unroll
    for (int y = 0; y < kWarpRows; ++y)
      stage_row<kChroma>(arguments, {picture, x, min(top + y, arguments.height - 1)},
                         stage.rows[y]);
  }
  __syncwarp();

  constexpr int kRowLanes = kWarpSize / kWarpRows;
  const int y = lane_index() / kRowLanes;
  if (top + y >= arguments.height) return;
  const OutputRaster& pixels = arguments.pixels;
  const int bytes = min(kWarpPixels, arguments.width - left) * pixels.pixel_stride;
  for (int plane = 0; plane < 3; plane += pixels.pixel_stride) {
    store_bytes(pixels.at(picture, top + y, left, plane), stage.rows[y] + plane * kPlaneWords,
                bytes, {lane_index() % kRowLanes, kRowLanes});
  }
}

}  // namespace

void merge_components(const Gpu& gpu, const Merge& job, const Stream& stream) {
  const std::int64_t width = job.output.shape.width;
  const std::int64_t height = job.output.shape.height;
  Arguments arguments = {
      {},
      job.raster(),
      static_cast<int>(width),
      static_cast<int>(height),
      {job.sampling, width, height},
      {{width, height, 1, job.components[0].shape.batch}, kWarpPixels, kWarpRows}};
  for (std::size_t i = 0; i < job.components.size(); ++i)
    arguments.components[i] = Rows<const std::uint8_t>::of(job.components[i]);
  launch(job.sampling.components == 1 ? merge_rows<Chroma::none>
         : job.sampling.across == 1   ? merge_rows<Chroma::whole>
                                      : merge_rows<Chroma::halved>,
         {divide_up(arguments.tiling.count, kWarps), kWarps * kWarpSize, kWarps * sizeof(Stage)},
         gpu, stream, arguments);
}

}  // namespace pixkern::cuda::jpeg
