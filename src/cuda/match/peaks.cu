// Picks a map's best local peaks, mostly without reading it.
//
// Scoring has left a bound on each patch. The best few bounds give a level, and only patches that
// reach it can hold peaks above it. Those become candidates, with keys that order as the peaks do.
// A second launch ranks them, or if they are too many for that, cuts them at a level too. Latency
// limits the speed.
#include <algorithm>

#include "cuda/chosen.cuh"
#include "cuda/match/score_store.cuh"

namespace pixkern::cuda::match {
namespace {

constexpr int kThreads = kPatchColumns;
constexpr int kKeepingThreads = 1024;
/// A few microseconds' worth.
constexpr std::uint64_t kComparisonsOfBlock = 1 << 17;
/// Where there are more patches than a block's threads hold so, the best of several stands for all.
constexpr int kBoundsOfThread = 16;

/// Gives each thread the warps' values, combined.
template <class Combine>
__device__ unsigned over_block(unsigned of_warp, Combine combine) {
  __shared__ unsigned warps[kWarpSize];
  __syncthreads();
  warps[threadIdx.x / kWarpSize] = of_warp;
  __syncthreads();
  return combine(lane_index() < blockDim.x / kWarpSize ? warps[lane_index()] : 0);
}

__device__ unsigned block_sum(unsigned own) { return over_block(warp_sum(own), warp_sum); }
__device__ unsigned block_maximum(unsigned own) {
  return over_block(warp_maximum(own), warp_maximum);
}

__device__ unsigned block_minimum(unsigned own) { return ~block_maximum(~own); }

/// A level from `low` to `high` that about `wanted` keys reach, and no more unless it is `high`.
/// `count` gives how many of a thread's keys reach a level. A `guess` between the two is tried
/// first.
template <class Key, class Count>
__device__ Key level_for(unsigned wanted, Key low, Key high, Key guess, Count count) {
  if (high <= low || block_sum(count(low)) <= wanted) return low;
  while (wanted > 1 && high - low > 1) {
    const Key middle = guess > low && guess < high ? guess : low + (high - low) / 2;
    const unsigned found = block_sum(count(middle));
    (found > wanted ? low : high) = middle;
    if (found <= wanted && found >= wanted - wanted / 4) break;
  }
  return high;
}

struct Arguments {
  __device__ ScoreMap map(int picture) const {
    const Destination& rows = output.rows;
    return {reinterpret_cast<const float*>(rows.row(picture, 0)), rows.row_stride / 4, rows.samples,
            rows.height, output.score};
  }

  ScoreOutput output;
  PeakSearch search;
  /// For each picture.
  int blocks;
  std::int64_t room;
  /// The key of a merit, and then the complement of a position.
  std::uint64_t* candidates;
  PeakList* lists;
};

/// The keys of a thread's column of a patch.
__device__ __forceinline__ void load_keys(const ScoreMap& map, Place corner,
                                          unsigned (&keys)[kPatchRows]) {
#pragma unroll
  for (int y = 0; y < kPatchRows; ++y)
    keys[y] =
        key_of(merit_of(map.score, map.at(corner.x + static_cast<int>(threadIdx.x), corner.y + y)));
}

struct LeadArguments {
  Arguments maps;
  const TemplateSummary* summary;
};

__global__ void __launch_bounds__(kThreads)
    bound_patches(const __grid_constant__ LeadArguments arguments) {
  const ScoreOutput& output = arguments.maps.output;
  const Place corner = output.patches.place(static_cast<int>(blockIdx.x));
  follow_previous_kernel();
  unsigned keys[kPatchRows];
  load_keys(arguments.maps.map(corner.image), corner, keys);
  unsigned best = 0;
#pragma unroll
  for (const unsigned key : keys) best = max(best, key);
  best = block_maximum(best);
  if (threadIdx.x == 0)
    output.leave_lead(corner, best, Scorer(output.score, {}, *arguments.summary).is_defined());
}

__device__ unsigned level_of_patches(const unsigned* bounds, int patches, unsigned wanted,
                                     unsigned least) {
  unsigned keys[kBoundsOfThread] = {};
  unsigned best = 0;
  for (auto first = static_cast<int>(threadIdx.x); first < patches;
       first += kBoundsOfThread * kThreads) {
#pragma unroll
    for (int i = 0; i < kBoundsOfThread; ++i) {
      if (first + i * kThreads < patches) keys[i] = max(keys[i], bounds[first + i * kThreads]);
      best = max(best, keys[i]);
    }
  }
  // Hundreds of patches reach it, so it spares the steps that would only find the exponent.
  const unsigned guess = wanted > 1 ? block_minimum(best) : 0;
  return level_for(wanted, least, block_maximum(best), guess, [&](unsigned level) {
    unsigned count = 0;
#pragma unroll
    for (const unsigned key : keys) count += key >= level ? 1 : 0;
    return count;
  });
}

__global__ void __launch_bounds__(kThreads)
    collect_candidates(const __grid_constant__ Arguments arguments) {
  const Tiling& tiling = arguments.output.patches;
  const auto picture = static_cast<int>(blockIdx.x / arguments.blocks);
  const auto own = static_cast<int>(blockIdx.x % arguments.blocks);
  const int patches = tiling.across * tiling.down;
  const unsigned* bounds = arguments.output.leads.bounds + picture * patches;
  SearchState& state = arguments.output.leads.states[picture];
  const ScoreMap map = arguments.map(picture);
  const unsigned least = key_of(arguments.search.least_merit);
  follow_previous_kernel();
  const unsigned level = level_of_patches(bounds, patches, arguments.search.wanted, least);
  if (own == 0 && threadIdx.x == 0) state.is_complete = level == least;
  const auto reaches_level = [&](int patch) { return bounds[patch] >= level; };
  for_each_chosen(own, arguments.blocks, patches, reaches_level, [&](int patch) {
    const Place corner = tiling.place(patch);
    const int x = corner.x + static_cast<int>(threadIdx.x);
    unsigned keys[kPatchRows];
    load_keys(map, corner, keys);
    unsigned peaks = 0;
#pragma unroll
    for (int y = 0; y < kPatchRows; ++y) {
      // The column rules most out, with no more loads.
      const bool may_be_peak = keys[y] >= level && (y == 0 || keys[y] > keys[y - 1]) &&
                               (y == kPatchRows - 1 || keys[y] >= keys[y + 1]);
      peaks |= may_be_peak ? 1 << y : 0;
    }
    for (; __any_sync(~0U, peaks != 0); peaks &= peaks - 1) {
      const int y = corner.y + __ffs(static_cast<int>(peaks)) - 1;
      const bool is_peak = peaks != 0 && map.is_peak(x, y);
      const unsigned place = append_if(is_peak, &state.candidates);
      if (!is_peak) continue;
      arguments.candidates[picture * arguments.room + place] =
          std::uint64_t{key_of(merit_of(map.score, map.at(x, y)))} << 32 |
          ~(static_cast<unsigned>(y) * map.width + x);
    }
  });
}

/// Calls `use(key)` for a thread's share of the candidates, and with 0 to fill its last turn.
template <class Use>
__device__ void for_candidates(const std::uint64_t* keys, unsigned count, Use use) {
#pragma unroll 4
  for (unsigned first = 0; first < count; first += kKeepingThreads)
    use(first + threadIdx.x < count ? keys[first + threadIdx.x] : 0);
}

__device__ std::uint64_t level_of_candidates(const std::uint64_t* keys, unsigned count,
                                             unsigned wanted) {
  if (count <= wanted) return 1;
  std::uint64_t best = 0;
  unsigned worst = ~0U;
  for_candidates(keys, count, [&](std::uint64_t key) {
    best = max(best, key);
    if (key != 0) worst = min(worst, static_cast<unsigned>(key >> 32));
  });
  const unsigned merit = block_maximum(best >> 32);
  best = std::uint64_t{merit} << 32 | block_maximum(best >> 32 == merit ? best : 0);
  const std::uint64_t low = std::uint64_t{block_minimum(worst)} << 32;
  return level_for(wanted, low, best, low, [&](std::uint64_t level) {
    unsigned found = 0;
    for_candidates(keys, count, [&](std::uint64_t key) { found += key >= level ? 1 : 0; });
    return found;
  });
}

/// A warp counts the keys above a candidate's, so the best come out in order.
template <class Put>
__device__ void put_in_order(const std::uint64_t* keys, unsigned count, unsigned wanted, int own,
                             int blocks, Put put) {
  constexpr int kWarps = kKeepingThreads / kWarpSize;
  for (unsigned index = own + warp_index() * blocks; index < count; index += kWarps * blocks) {
    const std::uint64_t key = keys[index];
    unsigned above = 0;
#pragma unroll 8
    for (unsigned other = lane_index(); other < count; other += kWarpSize)
      above += keys[other] > key ? 1 : 0;
    const unsigned place = warp_sum(above);
    if (lane_index() == 0 && place < wanted) put(place, key);
  }
}

/// For one block. It returns how many it has put.
template <class Put>
__device__ unsigned put_above_level(const std::uint64_t* keys, unsigned count, unsigned wanted,
                                    Put put) {
  __shared__ unsigned kept;
  if (threadIdx.x == 0) kept = 0;
  __syncthreads();
  const std::uint64_t level = level_of_candidates(keys, count, wanted);
  for_candidates(keys, count, [&](std::uint64_t key) {
    const unsigned place = append_if(key >= level, &kept);
    if (key >= level) put(place, key);
  });
  __syncthreads();
  return kept;
}

__global__ void __launch_bounds__(kKeepingThreads)
    keep_best(const __grid_constant__ Arguments arguments) {
  const auto picture = static_cast<int>(blockIdx.x / arguments.blocks);
  const auto own = static_cast<int>(blockIdx.x % arguments.blocks);
  const unsigned wanted = arguments.search.wanted;
  const std::uint64_t* keys = arguments.candidates + picture * arguments.room;
  PeakList* list = arguments.lists + picture * (std::int64_t{wanted} + 1);
  const ScoreMap map = arguments.map(picture);
  const auto put = [&](unsigned place, std::uint64_t key) {
    const unsigned position = ~static_cast<unsigned>(key);
    reinterpret_cast<Peak*>(list + 1)[place] =
        map.peak(static_cast<int>(position % map.width), static_cast<int>(position / map.width));
  };
  follow_previous_kernel();
  const auto [count, is_defined, is_complete] = arguments.output.leads.states[picture];
  unsigned kept = min(count, wanted);
  if (std::uint64_t{count} * count <= kComparisonsOfBlock * arguments.blocks) {
    put_in_order(keys, count, wanted, own, arguments.blocks, put);
  } else if (own == 0) {
    kept = put_above_level(keys, count, wanted, put);
  }
  if (own == 0 && threadIdx.x == 0) list->state = {kept, is_defined, is_complete && kept == count};
}

}  // namespace

void find_leads(const Work& work, const Summarised& pattern) {
  const ScoreOutput output(work);
  launch(bound_patches, {output.patches.count, kThreads, 0}, work.gpu, work.stream,
         LeadArguments{{output, {}, 0, 0, nullptr, nullptr}, pattern.summary});
}

void pick_peaks(const Work& work, const PeakSearch& search, std::uint64_t* candidates,
                PeakList* lists) {
  const ScoreOutput output(work);
  const Shape& shape = work.job.output.shape;
  const int pictures = grid_size(shape.batch);
  const int wave = divide_up(work.gpu.multiprocessors, pictures);
  const auto run = [&](auto kernel, int threads, int blocks) {
    launch(kernel, {pictures * blocks, threads, 0}, work.gpu, work.stream,
           Arguments{output, search, blocks, most_peaks(shape), candidates, lists});
  };
  // Each block finds the level for itself, so spare ones would only slow the others.
  run(collect_candidates, kThreads,
      std::min(search.wanted > wave ? 2 * wave : wave, output.patches.count / pictures));
  constexpr int kPeaksOfBlock = 8;
  run(keep_best, kKeepingThreads, std::min(1 + search.wanted / kPeaksOfBlock, wave));
}

}  // namespace pixkern::cuda::match
