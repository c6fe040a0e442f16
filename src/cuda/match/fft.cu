// Matching by the filters' transforms, in doubles.
//
// They correlate the pictures with the centred template. Under a mask, they also correlate the
// samples and their squares with that; each tile first loses a pivot, so that an offset costs no
// precision. `score_moments` turns the sums into scores.
#include <algorithm>
#include <vector>

#include "cuda/fft/tile_io.cuh"
#include "cuda/match/choice.hpp"
#include "cuda/match/pictures.cuh"
#include "cuda/match/steps.hpp"
#include "cuda/stage_runner.cuh"

namespace pixkern::cuda::match {
namespace {

using Point = Complex<double>;

/// A plane of centred taps for each channel, and then one for the mask.
struct KernelStage {
  __device__ void operator()(const Run& run) const {
    const bool is_mask = run.picture == channels;
    const double* from = taps.row(is_mask ? 0 : run.picture, run.y);
    for (int x = run.first; x < run.end; x += run.step) {
      kernels.row(run.picture, run.y)[x] =
          is_mask ? (isnan(from[x]) ? 0 : 1) : summary->centred(from[x], run.picture);
    }
  }

  Planes<double> taps;
  Planes<double> kernels;
  const TemplateSummary* summary;
  int channels;
};

/// Its rows are channels, and its columns tiles.
struct PivotStage {
  __device__ void operator()(const Run& run) const {
    for (int index = run.first; index < run.end; index += run.step) {
      const FftTile tile = tiling.tile(index);
      pivots[run.y * tiling.count + index] = pictures.pivot(tile.image, tile.y, tile.x, run.y);
    }
  }

  Pictures pictures;
  FftTiling tiling;
  double* pivots;
};

std::shared_ptr<void> kernel_spectra(const Work& work, const Summarised& pattern,
                                     const FftTiling& tiling) {
  const auto& [gpu, job, stream, leads] = work;
  const int planes = job.channels() + (job.mask ? 1 : 0);
  const auto memory = gpu.allocate(8 * job.area() * planes, stream);
  const Planes<double> kernels = {static_cast<double*>(memory.get()), job.width(), job.height()};
  stages::Runner{gpu, stream}.for_each(
      {job.width(), job.height(), 1, planes},
      KernelStage{
          {pattern.taps, job.width(), job.height()}, kernels, pattern.summary, job.channels()});
  std::shared_ptr<void> spectra = gpu.allocate(
      std::int64_t{sizeof(Point)} * planes * tiling.pieces() * tiling.points(), stream);
  fft::make_spectra(gpu, stream, {kernels.data, nullptr, job.width(), job.height(), planes}, tiling,
                    true, spectra.get());
  return spectra;
}

Source<unsigned> channel_of(const Matching& job, int channel) {
  const InputRaster pictures = job.pictures();
  const Shape& shape = job.input.shape;
  const auto height = static_cast<int>(shape.height);
  return {{pictures.at(0, 0, 0, channel), pictures.row_stride, pictures.picture_stride,
           static_cast<int>(shape.row_samples()), height, pictures.type},
          {static_cast<int>(shape.width), Border::constant},
          {height, Border::constant},
          shape.channels,
          0,
          job.left * shape.channels,
          job.top};
}

void score_part(const Work& work, const Summarised& pattern, const FftTiling& tiling,
                const Point* spectra) {
  const Matching& job = work.job;
  const Shape& shape = job.output.shape;
  const int channels = job.channels();
  const bool has_wide_range = size_of(job.input.type) > 2;
  constexpr std::int64_t kLineDoubles = kLineBytes / sizeof(double);
  const std::int64_t pitch = round_up(shape.width, kLineDoubles);
  const std::int64_t plane = pitch * shape.height * shape.batch;
  const std::int64_t doubles = plane * (job.mask ? 2 + channels : 1);
  const auto memory = work.gpu.allocate(
      8 * doubles + tiling.count * (8 * channels + std::int64_t{sizeof(Survey)}), work.stream);
  auto* sums = static_cast<double*>(memory.get());
  auto* surveys = reinterpret_cast<Survey*>(sums + doubles);
  auto* pivots = reinterpret_cast<double*>(surveys + tiling.count);
  const bool has_pivots = has_wide_range && job.mask;
  if (has_pivots) {
    stages::Runner{work.gpu, work.stream}.for_each({tiling.count, channels},
                                                   PivotStage{Pictures::of(job), tiling, pivots});
  }

  // Plane 0 takes the template's own spectra, and the others the mask's.
  const auto correlate = [&](int to, int first_channel, int end_channel) {
    const Sink<double> sink = {
        {reinterpret_cast<std::uint8_t*>(sums + to * plane), 8 * pitch, 8 * pitch * shape.height,
         static_cast<int>(shape.width), static_cast<int>(shape.height), kSums},
        {{1, Rounding::nearest}, 1}};
    std::vector<fft::Tiles<double>> terms;
    for (int channel = first_channel; channel < end_channel; ++channel) {
      const std::int64_t kernel = to == 0 ? channel : channels;
      terms.push_back({channel_of(job, channel),
                       sink,
                       tiling,
                       Guard(has_wide_range && to == 0),
                       job.left,
                       spectra + kernel * tiling.pieces() * tiling.points(),
                       surveys,
                       {has_wide_range || to == 1,
                        has_pivots ? pivots + channel * tiling.count : nullptr, to == 1}});
    }
    fft::correlate_in_passes(work.gpu, work.stream, terms);
  };
  correlate(0, 0, channels);
  if (job.mask) {
    correlate(1, 0, channels);
    for (int channel = 0; channel < channels; ++channel)
      correlate(2 + channel, channel, channel + 1);
  }
  score_moments(work, pattern,
                {tiling, pitch, plane, sums, has_wide_range ? surveys : nullptr,
                 has_pivots ? pivots : nullptr});
}

}  // namespace

void score_by_fft(const Work& work, const Summarised& pattern) {
  const Matching& job = work.job;
  const FftTiling tiling = choose_tiles(job).tiling;
  const auto spectra = kernel_spectra(work, pattern, tiling);
  const Shape& whole = job.output.shape;
  const Shape most = fft_part(job);
  const std::int64_t planes = job.pattern.shape.batch;
  for (std::int64_t first = 0; first < whole.batch; first += most.batch) {
    for (std::int64_t y = 0; y < whole.height; y += most.height) {
      const std::int64_t pictures = std::min(most.batch, whole.batch - first);
      const std::int64_t rows = std::min(most.height, whole.height - y);
      Matching part = job;
      part.input = job.input.images(first * planes, pictures * planes);
      part.output = job.output.images(first, pictures).crop(0, y, whole.width, rows);
      part.top += static_cast<int>(y);
      const FftAxis down(tiling.y.length, job.height(), tiling.y.pieces, rows);
      const FftTiling own(tiling.x, down, part.output.shape);
      score_part({work.gpu, part, work.stream, {}}, pattern, own,
                 static_cast<const Point*>(spectra.get()));
    }
  }
}

}  // namespace pixkern::cuda::match
