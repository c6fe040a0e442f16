// The steps of template matching on a GPU.
#pragma once

#include <cstdint>
#include <memory>

#include "core/fft_guard.hpp"
#include "core/fft_tiles.hpp"
#include "core/peaks.hpp"
#include "cuda/gpu.hpp"
#include "cuda/match/choice.hpp"

namespace pixkern::cuda::match {

/// A search for peaks looks only in patches of scores whose best is good enough.
inline constexpr int kPatchColumns = 256;
inline constexpr int kPatchRows = 8;

/// What a search knows of one picture.
struct SearchState {
  unsigned candidates;
  bool is_defined;
  bool is_complete;
};

/// What scoring leaves for a search. The pointers are null if there is none.
struct Leads {
  /// For each picture; they start with no candidates.
  SearchState* states;
  /// For each patch, the key of its best merit, or 0.
  unsigned* bounds;
};

/// The template is on the GPU.
struct Work {
  const Gpu& gpu;
  const Matching& job;
  const Stream& stream;
  Leads leads;
};

/// Returns false, having done nothing, if the job is beyond it. It fills the leads too.
bool score_packed(const Work& work);

/// A template as the algorithms in doubles take it.
struct Summarised {
  explicit Summarised(const Work& work);

  std::shared_ptr<void> memory;
  TemplateSummary* summary;
  /// As `summarise` leaves them.
  double* taps;
};

/// Stacks to be summed directly, by the numbers of their top windows in the output. They may
/// overlap, since a window gets the same bits in any stack.
struct Doubts {
  unsigned* count;
  unsigned* stacks;
};

/// All the windows, if the doubts are null.
void score_directly(const Work& work, const Summarised& pattern, Doubts doubts = {});
void score_by_fft(const Work& work, const Summarised& pattern);

/// What transforms have found. The planes have the output's shape, and one pitch.
struct Transformed {
  FftTiling tiling;
  /// In doubles.
  std::int64_t pitch;
  std::int64_t plane;
  /// sum S T'. Under a mask, planes of sum S^2 and of each channel's sum S follow.
  const double* sums;
  /// For each tile. Without them, samples lie within their type's range.
  const Survey* surveys;
  /// Null, or for each channel and then each tile, what its samples have lost.
  const double* pivots;
};

/// Scores each window, and sums those in doubt directly.
void score_moments(const Work& work, const Summarised& pattern, const Transformed& transformed);

/// Fills the leads from the scores.
void find_leads(const Work& work, const Summarised& pattern);

/// One picture's result, which its peaks follow.
struct alignas(sizeof(Peak)) PeakList {
  SearchState state;
};

/// `candidates` has room for each picture's `most_peaks`, and each list for as many as are wanted.
void pick_peaks(const Work& work, const PeakSearch& search, std::uint64_t* candidates,
                PeakList* lists);

/// No two peaks touch.
inline std::int64_t most_peaks(const Shape& map) {
  return divide_up<std::int64_t>(map.width, 2) * divide_up<std::int64_t>(map.height, 2);
}

}  // namespace pixkern::cuda::match
