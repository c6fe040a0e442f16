// Judges each window under a suspect tile: mends its output, or marks its patch as damaged.
//
// A block takes a patch, and a thread one column. For each kind of sample, a word has a bit for
// each of the patch's rows: whether its windows hold that kind. A thread finds those words for an
// input column, and then joins those of its window's columns through shared memory. The latency of
// the loads limits the speed.
#include "cuda/fft/damage.cuh"
#include "cuda/views.cuh"

namespace pixkern::cuda::fft {
namespace {

constexpr int kBlocksPerMultiprocessor = 4;
/// Each lane works out where one of these rows lies, and which windows hold it.
constexpr int kRowsAtOnce = kWarpSize;

struct Arguments {
  /// Visits the surveys of one channel's tiles that have outputs in a patch.
  template <class Visit>
  __device__ void visit_surveys(Place patch, int channel, Visit visit) const {
    const int width = 2 * tiling.x.step * tiling.channels;
    const int right = min((patch.x + kPatchSamples - 1) / width, tiling.across - 1);
    const int bottom = min((patch.y + kPatchRows - 1) / tiling.y.step, tiling.down - 1);
    for (int y = patch.y / tiling.y.step; y <= bottom; ++y) {
      const Survey* row =
          surveys + (patch.image * tiling.down + y) * tiling.across * tiling.channels;
      for (int x = patch.x / width; x <= right; ++x) visit(row[x * tiling.channels + channel]);
    }
  }

  Source<float> source;
  Destination output;
  FftTiling tiling;
  Guard guard;
  const Survey* surveys;
  Damage damage;
  int span;
  int height;
};

/// The bits of the rows before that one.
__device__ unsigned rows_before(int row) { return __funnelshift_lc(~0U, 0, max(row, 0)); }

/// Of the input column `x` samples right of the patch's first window. All of a warp must call it.
__device__ Kinds scan_column(const Arguments& job, const Inspector& inspector, Place patch, int x) {
  const Source<float>& source = job.source;
  const int column = source.fold_x(source.left + patch.x + x);
  const int last = min(kPatchRows, job.output.height - patch.y) + job.height - 2;
  Kinds found = {};
  for (int first = 0; first <= last; first += kRowsAtOnce) {
    const int own_row = source.fold_y(source.top + patch.y + min(first + lane_index(), last));
    float samples[kRowsAtOnce];
    with_pixel(source.type, [&](auto fill) {
      using Pixel = decltype(fill);
      fill = static_cast<Pixel>(source.fill);
      Pixel pixels[kRowsAtOnce];
#pragma unroll
      for (int i = 0; i < kRowsAtOnce; ++i) {
        const int y = __shfl_sync(~0U, own_row, i);
        const auto* row = reinterpret_cast<const Pixel*>(source.row(patch.image, y));
        pixels[i] = y == kFilled || column == kFilled ? fill : row[column];
      }
#pragma unroll
      for (int i = 0; i < kRowsAtOnce; ++i) samples[i] = static_cast<float>(pixels[i]);
    });
    // Past the last row, the bits are those of no output.
    const int below = first + lane_index() + 1;
    const unsigned own_windows = rows_before(below) & ~rows_before(below - job.height);
#pragma unroll
    for (int i = 0; i < kRowsAtOnce; ++i)
      found.add(inspector.kinds_of(samples[i], __shfl_sync(~0U, own_windows, i)));
  }
  return found;
}

/// Of the windows in a thread's column of the patch.
__device__ Kinds scan_windows(const Arguments& job, const Inspector& inspector, Place patch) {
  auto* columns = shared_memory<Kinds>();
  const auto x = static_cast<int>(threadIdx.x);
  const int needed = min(kPatchSamples, job.output.samples - patch.x) + job.span - 1;
  Kinds found = {};
  for (int first = 0; first < needed; first += kPatchSamples) {
    if (first + x - lane_index() < needed)
      columns[x] = scan_column(job, inspector, patch, min(first + x, needed - 1));
    __syncthreads();
    const int end = min(x + job.span - first, kPatchSamples);
    for (int i = first == 0 ? x : x % job.tiling.channels; i < end; i += job.tiling.channels)
      found.add(columns[i]);
    __syncthreads();
  }
  return found;
}

/// Returns whether any output in the thread's column must be summed again.
__device__ bool judge_column(const Destination& output, const Inspector& inspector, Place top,
                             const Kinds& windows) {
  const int rows = min(kPatchRows, output.height - top.y);
  unsigned doubtful = 0;
  if (inspector.least_trusted > 0) {
#pragma unroll 16
    for (int i = 0; i < kPatchRows; ++i) {
      const auto* row =
          reinterpret_cast<const float*>(output.row(top.image, top.y + min(i, rows - 1)));
      doubtful |= (inspector.doubts(row[top.x]) ? 1U : 0U) << i;
    }
  }
  const Verdicts verdicts = inspector.judge(windows, doubtful);
  with_pixel(output.type, [&](auto pixel) {
    using Pixel = decltype(pixel);
    const unsigned changed = (verdicts.nan | verdicts.zero) & rows_before(rows);
    if (changed == 0) return;
    std::uint8_t* to = output.row(top.image, top.y) + top.x * sizeof pixel;
#pragma unroll 8
    for (unsigned bit = 1; bit != 0; bit <<= 1, to += output.row_stride) {
      pixel = (verdicts.nan & bit) != 0 ? Verdicts::nan_as<Pixel>() : 0;
      store_streaming_if((changed & bit) != 0, to, pixel);
    }
  });
  return (verdicts.sum_again & rows_before(rows)) != 0;
}

__global__ void __launch_bounds__(kPatchSamples, kBlocksPerMultiprocessor)
    inspect_kernel(const __grid_constant__ Arguments job) {
  const Tiling& patches = job.damage.patches;
  const auto needs_inspection = [&](int index) {
    bool is_spoiled = false;
    bool is_suspect = false;
    for (int channel = 0; channel < job.tiling.channels; ++channel) {
      job.visit_surveys(patches.place(index), channel, [&](const Survey& survey) {
        is_spoiled |= job.guard.is_spoiled(survey);
        is_suspect |= survey.is_suspect != 0;
      });
    }
    if (is_suspect && !is_spoiled) return true;
    if (threadIdx.x < kWarpSize) job.damage.flags[index] = is_spoiled ? 1 : 0;
    return false;
  };
  follow_previous_kernel();
  for_each_chosen(patches.count, needs_inspection, [&](int index) {
    const Place patch = patches.place(index);
    const Place own = {patch.image, patch.x + static_cast<int>(threadIdx.x), patch.y};
    Survey all;
    job.visit_surveys(patch, own.x % job.tiling.channels,
                      [&](const Survey& survey) { all.add(survey); });
    const Inspector inspector = job.guard.inspector(all);
    const Kinds windows = scan_windows(job, inspector, patch);
    const bool is_damaged =
        own.x < job.output.samples && judge_column(job.output, inspector, own, windows);
    const int is_any_damaged = __syncthreads_or(is_damaged ? 1 : 0);
    if (threadIdx.x == 0) job.damage.flags[index] = is_any_damaged != 0 ? 1 : 0;
  });
}

}  // namespace

std::int64_t count_patches(const Shape& output) {
  return Tiling::count_of(output, kPatchSamples, kPatchRows);
}

void inspect(const Work& work) {
  const Correlation& job = work.job;
  const Damage damage(work);
  const int blocks =
      std::min(damage.patches.count, kBlocksPerMultiprocessor * work.gpu.multiprocessors);
  launch(inspect_kernel, {blocks, kPatchSamples, kPatchSamples * sizeof(Kinds)}, work.gpu,
         job.stream,
         {source_of<float>(job), Destination::of(job.output), work.tiling, Guard(job), work.surveys,
          damage, job.span(), job.taps.height});
}

}  // namespace pixkern::cuda::fft
