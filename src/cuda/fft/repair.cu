// Sums directly where an inspection has found damage.
#include "cuda/fft/damage.cuh"
#include "cuda/tiled_dense.cuh"
#include "cuda/two_passes.cuh"

namespace pixkern::cuda::fft {
namespace {

template <class Sum>
using Form = dense::Tall<Sum, ResidentOperand>;

template <class Sum>
struct Arguments {
  dense::Arguments<Sum, ResidentOperand> dense;
  Damage damage;
  /// Outputs this many rows above or below a tile, round a circle, may need its sums.
  int reach;
};

template <class Sum>
__global__ void __launch_bounds__(dense::kTileSamples, Form<Sum>::kBlocks)
    repair_kernel(const __grid_constant__ Arguments<Sum> arguments) {
  const Tiling& tiling = arguments.dense.tiling;
  const Damage& damage = arguments.damage;
  const int reach = arguments.reach;
  const int circle = damage.patches.down * kPatchRows;
  const auto is_needed = [&](int index) {
    Place corner = tiling.place(index);
    corner.y += circle - reach;
    return damage.touches(corner, tiling.tile_samples, tiling.tile_rows + 2 * reach);
  };
  follow_previous_kernel();
  for_each_chosen(tiling.count, is_needed, [&](int index) {
    dense::correlate_tile<Sum, Form<Sum>>(arguments.dense, index);
  });
}

template <class Sum>
void run_pass(const Work& work, const Source<Sum>& source, const Sink<Sum>& sink, const Sum* taps,
              int width, int height) {
  auto [arguments, grid] = dense::arrange<Sum, Form<Sum>>(
      work.gpu, source, sink, work.job.input.shape.batch, width, height);
  arguments.taps.uploaded = taps;
  grid.blocks = std::min(grid.blocks, arguments.wave);
  arguments.wave = grid_size(arguments.tiling.count);  // Nothing is known to come next.
  const Damage damage(work);
  // A row sum serves the windows over it, and those that a border folds onto it, in whole tiles.
  const int served = 2 * work.job.taps.height + Form<Sum>::kRows + kPatchRows;
  const int reach = sink.type == kSums ? std::min(served, damage.patches.down * kPatchRows) : 0;
  launch(repair_kernel<Sum>, grid, work.gpu, work.job.stream,
         Arguments<Sum>{arguments, damage, reach});
}

/// Calls `use` with a zero of the type in which the direct algorithm sums real products.
template <class Use>
auto with_direct_sum(const Correlation& job, Use use) {
  const Algorithm direct = job.taps.separable() ? Algorithm::two_passes : Algorithm::dense;
  return job.sum_type(direct) == SumType::float32 ? use(float{}) : use(double{});
}

}  // namespace

std::vector<std::uint8_t> repair_taps(const Correlation& job) {
  return with_direct_sum(job, [&](auto sum) {
    const int width = job.taps.separable() ? 1 : job.taps.width;
    const auto taps = dense::by_columns<decltype(sum)>(job.multipliers(), width);
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(taps.data());
    return std::vector(bytes, bytes + taps.size() * sizeof sum);
  });
}

void repair(const Work& work, const void* taps) {
  const Correlation& job = work.job;
  with_direct_sum(job, [&](auto sum) {
    using Sum = decltype(sum);
    const auto* first = static_cast<const Sum*>(taps);
    const Sink<Sum> sink = {Destination::of(job.output), job.last_step<Sum>()};
    const int width = job.taps.width;
    if (job.taps.separable()) {
      const TwoPasses<Sum> passes(work.gpu, job, sink);
      run_pass(work, passes.pixels, passes.row_sink, first, width, 1);
      run_pass(work, passes.row_sums(job), sink, first + width, 1, job.taps.height);
    } else {
      run_pass(work, source_of<Sum>(job), sink, first, width, job.taps.height);
    }
  });
}

}  // namespace pixkern::cuda::fft
