// The steps of correlation by FFT on a GPU.
#pragma once

#include <cstdint>
#include <vector>

#include "core/fft_guard.hpp"
#include "core/fft_tiles.hpp"
#include "cuda/fft/plan.hpp"
#include "cuda/gpu.hpp"

namespace pixkern::cuda::fft {

/// The output is inspected and repaired in such patches. They hold whole pixels of any channels.
inline constexpr int kPatchSamples = 192;
inline constexpr int kPatchRows = 32;

struct Work {
  bool takes_doubles() const { return job.sum_type(Algorithm::fft) == SumType::float64; }
  /// Of the spectrum.
  std::int64_t piece_bytes() const {
    return std::int64_t{tiling.points()} * (takes_doubles() ? 16 : 8);
  }

  const Gpu& gpu;
  const Correlation& job;
  const FftTiling& tiling;
  /// For each piece of the kernel in row order: conjugated, and divided by the tile's points.
  void* spectrum;
  /// One for each tile, if the job's Guard needs them.
  Survey* surveys;
  /// One for each patch: whether it must be summed again.
  std::uint8_t* damage;
};

/// Doubles on the GPU.
struct ResidentTaps {
  /// Plane after plane, in row order. With a column, there is only the one row that it multiplies.
  const double* rows;
  const double* column;
  int width;
  int height;
  int planes;
};

/// Makes what a Work's `spectrum` holds, for one plane after another.
void make_spectra(const Gpu& gpu, const Stream& stream, const ResidentTaps& taps,
                  const FftTiling& tiling, bool takes_doubles, void* spectra);
/// Fills `work.spectrum`.
void make_spectrum(const Work& work);

void correlate_fused(const Work& work);
void correlate_in_passes(const Work& work);

std::int64_t count_patches(const Shape& output);
/// Mends what it can under suspect tiles, and fills `work.damage`.
void inspect(const Work& work);

/// The bytes that `repair` needs on the GPU.
std::vector<std::uint8_t> repair_taps(const Correlation& job);
/// Sums the outputs of damaged patches again, directly.
void repair(const Work& work, const void* taps);

}  // namespace pixkern::cuda::fft
