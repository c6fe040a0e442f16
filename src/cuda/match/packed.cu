// Matching of uint8 pixels in one launch, with exact sums.
//
// A block takes a tile 256 scores wide, one channel after another. Each warp sums the products of a
// few rows on tensor cores (band_product.cuh), slides their moments (byte_moments.cuh), and scores
// them from its registers. Under a mask the moments are products too, with the samples and with the
// two bytes of their squares. Instruction issue limits the speed.
#include <algorithm>

#include "cuda/byte_tile.cuh"
#include "cuda/match/byte_moments.cuh"
#include "cuda/match/byte_planes.cuh"
#include "cuda/match/byte_template.cuh"
#include "cuda/match/choice.hpp"
#include "cuda/match/score_store.cuh"

namespace pixkern::cuda::match {
namespace {

static_assert(kMostPackedColumns == kStripSamples && kPatchColumns == kStripSamples);

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpSize;
using Tile = ByteTile<kThreads, true, 4, 6>;
using Pattern = ByteTemplate<kWarps>;

/// Grey keeps no totals between channels, which leaves the registers for more rows.
enum class Form { grey, general, masked };

PIXKERN_PORTABLE constexpr int warp_rows(Form form) {
  return form == Form::grey ? kPatchRows : kPatchRows / 2;
}

constexpr int blocks_per_multiprocessor(Form form) {
  return form == Form::grey ? 4 : form == Form::general ? 3 : 2;
}

struct Shared {
  float staging[kWarps][kStripSamples];
  Pattern::Parts parts;
  unsigned keys[kWarps];
};
static_assert(sizeof(Shared) % kChunkBytes == 0);

struct Arguments {
  /// Its images are the planes of each picture.
  Source<std::uint8_t> source;
  Pattern pattern;
  ScoreOutput output;
  Tiling tiling;
  ByteTileShape tile;
};

/// A warp's rows, as the totals of the channels so far.
template <int kCount>
struct Terms {
  __device__ __forceinline__ void add(int y, const ByteChannel& channel, const RowSums& cross,
                                      const RowMoments& moments) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const int sum = moments.sums[i / 4][i % 4];
      const int squares = moments.squares[i / 4][i % 4];
      numerators[y][i] +=
          static_cast<float>(channel.numerator<std::int64_t>(cross.at(i / 4, i % 4), sum, squares));
      energies[y][i] += static_cast<float>(channel.energy<std::int64_t>(sum, squares));
    }
  }

  __device__ __forceinline__ void finish(int y, const ByteScorer& scorer, ScoreStore& store) const {
    float scores[2][4];
#pragma unroll
    for (int i = 0; i < 8; ++i) scores[i / 4][i % 4] = scorer(numerators[y][i], energies[y][i]);
    store(scores);
  }

  float numerators[kCount][8];
  float energies[kCount][8];
};

template <Form kForm>
class Block {
 public:
  static constexpr int kCount = warp_rows(kForm);

  __device__ explicit Block(const Arguments& arguments) : arguments_(arguments) {}

  __device__ __forceinline__ void run() {
    tile_.prefetch(window(0));
    follow_previous_kernel();
    tile_.start_load(window(0));
    pattern_.template lay_out<kForm == Form::masked>(lines_, shared_.parts);

    const ScoreOutput& output = arguments_.output;
    const Place own = {corner_.image, corner_.x, corner_.y + warp_ * kCount};
    ScoreStore store(output, own, shared_.staging[warp_]);
    const int rows = output.rows.height - own.y;
    if constexpr (kForm == Form::grey) {
      for_rows(0, [&](int y, const ByteChannel& channel, const RowSums& cross,
                      const RowMoments& moments) {
        if (y == 0) scorer_ = pattern_.scorer(shared_.parts);
        Terms<1> terms = {};
        terms.add(0, channel, cross, moments);
        if (y < rows) terms.finish(0, scorer_, store);
      });
    } else {
      Terms<kCount> terms = {};
#pragma unroll 1
      for (int channel = 0; channel < pattern_.channels(); ++channel)
        for_rows(channel, [&](const auto&... row) { terms.add(row...); });
      scorer_ = pattern_.scorer(shared_.parts);
#pragma unroll
      for (int y = 0; y < kCount; ++y) {
        if (y < rows) terms.finish(y, scorer_, store);
      }
    }
    if (output.leads.bounds != nullptr) leave_lead(own, store.best_key());
  }

 private:
  static constexpr int kPlanes = kForm == Form::masked ? kMaskedPlanes : 1;

  __device__ Window window(int plane) const {
    const Source<std::uint8_t>& source = arguments_.source;
    const int columns = min(arguments_.output.rows.samples - corner_.x, kStripSamples);
    return {{corner_.image * pattern_.channels() * kPlanes + plane, corner_.x + source.left,
             corner_.y + source.top},
            columns + pattern_.bands.span - 1,
            arguments_.tile.rows};
  }

  __device__ __forceinline__ void load(int plane) const {
    if (plane > 0) {
      __syncthreads();
      tile_.start_load(window(plane));
    }
    tile_.finish_load(window(plane));
    __syncthreads();
  }

  __device__ __forceinline__ void add_products(RowSums (&sums)[kCount], int digit) const {
    add_digit<true>(sums, tile_, warp_ * kCount, lines_ + pattern_.bands.line(digit, 0),
                    pattern_.bands);
  }

  /// Calls `use(y, channel, cross, moments)` for each of the warp's rows.
  template <class Use>
  __device__ __forceinline__ void for_rows(int index, Use use) const {
    RowSums cross[kCount] = {};
    if constexpr (kForm == Form::masked) {
      RowSums squares[kCount] = {};
      RowSums sums[kCount];
      // The mask meets each plane in turn, and each plane's sums are a digit of the squares'.
#pragma unroll 1
      for (int plane = 0; plane < kPlanes; ++plane) {
        load(index * kPlanes + plane);
#pragma unroll
        for (RowSums& row : sums) row = {};
        add_products(sums, pattern_.channels());
        if (plane == kPlanes - 1) break;
#pragma unroll
        for (int y = 0; y < kCount; ++y) {
          shift_digit(squares[y].leading, sums[y].leading);
          shift_digit(squares[y].trailing, sums[y].trailing);
        }
      }
      add_products(cross, index);
      const ByteChannel channel = pattern_.channel(shared_.parts, index);
#pragma unroll
      for (int y = 0; y < kCount; ++y) {
        RowMoments moments;
#pragma unroll
        for (int i = 0; i < 8; ++i) {
          moments.sums[i / 4][i % 4] = sums[y].at(i / 4, i % 4);
          moments.squares[i / 4][i % 4] = squares[y].at(i / 4, i % 4);
        }
        use(y, channel, cross[y], moments);
      }
    } else {
      load(index);
      add_products(cross, index);
      ByteMoments moments(Tile::Cursor(tile_, warp_ * kCount, 4 * lane_index()).next(),
                          arguments_.tile.pitch, pattern_.bands.span, pattern_.bands.rows);
      const ByteChannel channel = pattern_.channel(shared_.parts, index);
#pragma unroll
      for (int y = 0; y < kCount; ++y) {
        if (y > 0) moments.move_down();
        use(y, channel, cross[y], moments.row());
      }
    }
  }

  __device__ void leave_lead(Place own, unsigned key) const {
    if constexpr (kCount < kPatchRows) {
      shared_.keys[warp_] = key;
      __syncthreads();
      key = max(key, shared_.keys[warp_ ^ 1]);
    }
    if (lane_index() > 0 || own.y % kPatchRows != 0 || own.y >= arguments_.output.rows.height)
      return;
    const bool has_pixels = Pattern::totals(shared_.parts, 0).count > 0;
    arguments_.output.leave_lead(own, key, has_pixels && scorer_.is_defined());
  }

  const Arguments& arguments_;
  const Pattern& pattern_ = arguments_.pattern;
  Shared& shared_ = *shared_memory<Shared>();
  std::uint8_t* lines_ = shared_memory<std::uint8_t>() + sizeof(Shared);
  Tile tile_{lines_ + pattern_.bands.bytes(), arguments_.tile, arguments_.source};
  Place corner_ = arguments_.tiling.place(static_cast<int>(blockIdx.x));
  int warp_ = warp_index();
  ByteScorer scorer_{Score::cc, 0, 0};
};

template <Form kForm>
__global__ void __launch_bounds__(kThreads, blocks_per_multiprocessor(kForm))
    score_bytes(const __grid_constant__ Arguments arguments) {
  Block<kForm>(arguments).run();
}

template <Form kForm>
bool run(const Work& work) {
  const Pattern pattern(work.job);
  const Tiling tiling(work.job.output.shape, kStripSamples, kWarps * warp_rows(kForm));
  const ByteTileShape tile(tiling.tile_rows + work.job.height() - 1,
                           kStripSamples + pattern.bands.line_bytes);
  const int bytes = int{sizeof(Shared)} + pattern.bands.bytes() + tile.bytes;
  if (bytes > work.gpu.shared_bytes_per_block) return false;
  std::shared_ptr<void> scratch;
  const Source<std::uint8_t> source = aligned_planes(work, scratch);
  launch(score_bytes<kForm>, {tiling.count, kThreads, bytes}, work.gpu, work.stream,
         Arguments{source, pattern, ScoreOutput(work), tiling, tile});
  return true;
}

}  // namespace

bool score_packed(const Work& work) {
  const Matching& job = work.job;
  if (!work.gpu.abilities().has_tensor_cores || !job.takes_bytes() ||
      job.width() > kMostPackedColumns)
    return false;
  if (job.mask) return run<Form::masked>(work);
  const bool fills_gpu =
      Tiling::count_of(job.output.shape, kStripSamples, kWarps * warp_rows(Form::grey)) >
      work.gpu.multiprocessors;
  return (job.channels() == 1 && fills_gpu && run<Form::grey>(work)) || run<Form::general>(work);
}

}  // namespace pixkern::cuda::match
