#include "cpu/fft_correlate.hpp"

#include <algorithm>
#include <vector>

#include "cpu/backend.hpp"
#include "cpu/fft_choice.hpp"
#include "cpu/fft_inspect.hpp"
#include "cpu/row_source.hpp"
#include "cpu/tile_transform.hpp"

namespace pixkern::cpu {
namespace {

/// Takes one tile after another, each on `threads` threads.
template <class Real>
class TileTransformer {
 public:
  TileTransformer(const Correlation& job, const FftTiling& tiling,
                  const Transforms<Real>& transforms, const Spectrum<Real>& spectrum, int threads)
      : job_(job), x_(tiling.x), y_(tiling.y), transforms_(transforms), spectrum_(spectrum) {
    desks_.reserve(threads);
    while (std::ssize(desks_) < threads) desks_.emplace_back(tiling, transforms);
  }

  /// Returns whether the tile must be done again.
  bool run(const FftTile& tile) {
    const int inputs = y_.inputs_from(tile.y);
    const int pixels = columns_of(x_, tile);
    const int channels = job_.input.shape.channels;
    const Tile region = {tile.image, tile.x * channels, tile.y, pixels * channels,
                         y_.outputs_from(tile.y)};
    const RowSource source(job_, region);
    const auto load = [&](bool clears_nans) {
      share(inputs, [&](Desk& desk, int y) {
        load_rows(desk, source, tile.channel, y, inputs, clears_nans);
      });
      return collect_surveys();
    };
    Survey survey = load(false);
    const bool has_nan = std::isnan(survey.peak());
    if (has_nan) survey = load(true);
    if (guard_.is_spoiled(survey)) return true;

    plane_.clear(round_up(inputs, kBlockLines), y_.length);
    share(x_.length,
          [&](Desk& desk, int x) { desk.columns.run({&plane_, 1}, {&spectrum_, 1}, x); });
    share(region.rows, [&](Desk& desk, int y) { store_rows(desk, tile, y, pixels, survey); });
    const bool is_suspect = collect_surveys().is_suspect != 0 || has_nan;
    return is_suspect && inspect(job_, region, tile.channel, guard_.inspector(survey));
  }

 private:
  /// What a thread works in.
  struct Desk {
    Desk(const FftTiling& tiling, const Transforms<Real>& transforms)
        : rows(2, tiling.x.length),
          columns(transforms, 1),
          buffers(2, 2 * tiling.x.length * tiling.channels + row_kernels().block) {}

    ComplexPlane<Real> rows;
    ColumnStep<Real> columns;
    /// A row of both parts, as sums and as pixels.
    Rows<Real> buffers;
    Survey survey;
  };

  Survey collect_surveys() {
    Survey total;
    for (Desk& desk : desks_) total.add(std::exchange(desk.survey, {}));
    return total;
  }

  /// Calls `take` with the first line of each block.
  void share(int lines, auto take) {
    share_blocks(lines, static_cast<int>(desks_.size()),
                 [&](int thread, int line) { take(desks_[thread], line); });
  }

  void load_rows(Desk& desk, const RowSource& source, int channel, int top, int inputs,
                 bool clears_nans) const {
    const int channels = job_.input.shape.channels;
    const int wanted = (x_.step + x_.length) * channels;
    const bool is_ready = std::is_same_v<Real, float> && job_.input.type == PixelType::float32 &&
                          source.samples == wanted;
    for (int line = 0; line < kBlockLines; ++line) {
      const void* row = source.row(std::min(top + line, inputs - 1), desk.buffers[1]);
      if (!is_ready) {
        Real* samples = desk.buffers[0];
        sums_.widen(job_.input.type, row, source.samples, samples);
        std::fill(samples + source.samples, samples + wanted,
                  samples[source.samples - channels + channel]);
        row = samples;
      }
      const Real* first = static_cast<const Real*>(row) + channel;
      Real* parts = desk.rows.parts(line % 2);
      kernels_.join(first, first + x_.step * channels, channels, x_.length, parts);
      if (clears_nans) {
        std::transform(parts, parts + 2 * x_.length, parts,
                       [](Real part) { return std::isnan(part) ? 0 : part; });
      }
      prefetch(source.upcoming(top + line + kRowsAhead), source.samples);
      transforms_.rows_forward->run(desk.rows[line % 2], plane_[top + line]);
      if (guard_.needs_survey && line % 2 == 1)
        desk.survey.add(kernels_.survey(desk.rows.parts(0), desk.rows.parts(1), x_.length));
    }
  }

  void store_rows(Desk& desk, const FftTile& tile, int top, int pixels,
                  const Survey& survey) const {
    const Real floor = guard_.floor_for(survey);
    const Real faint_level = guard_.faint_level(survey);
    const View& output = job_.output;
    const int channels = output.shape.channels;
    for (int y = top; y < std::min(top + kBlockLines, y_.outputs_from(tile.y)); ++y) {
      prefetch(upcoming(output, tile.image, tile.y + y + kRowsAhead, tile.x * channels),
               pixels * channels);
      transforms_.rows_inverse->run(plane_[y], desk.rows[0]);
      Real* sums = desk.buffers[0];
      kernels_.split(desk.rows.parts(0), x_.step, guard_, floor, sums, sums + x_.step);
      if (faint_level > 0 && kernels_.has_faint(sums, pixels, faint_level))
        desk.survey.is_suspect = 1;
      with_pixel(output.type, [&]<class Pixel>(Pixel) {
        Pixel* to = output.row<Pixel>(tile.y + y, tile.image) + (tile.x * channels + tile.channel);
        auto* packed = channels == 1 ? to : reinterpret_cast<Pixel*>(desk.buffers[1]);
        sums_.finish(sums, pixels, last_step_, output.type, packed);
        for (std::ptrdiff_t x = 0; x < pixels && channels > 1; ++x) to[x * channels] = packed[x];
      });
    }
  }

  const Correlation& job_;
  const FftAxis x_;
  const FftAxis y_;
  const Transforms<Real>& transforms_;
  const Spectrum<Real>& spectrum_;
  const Guard guard_{job_};
  const LastStep<Real> last_step_ = job_.last_step<Real>();
  const FftKernels<Real> kernels_ = FftKernels<Real>::chosen();
  const SumKernels<Real>& sums_ = row_kernels().of<Real>();
  ComplexPlane<Real> plane_{y_.length, x_.length};
  std::vector<Desk> desks_;
};

// NOLINTBEGIN(misc-no-recursion): it goes one level deep.
void run_in_tiles(const Correlation& job, const FftChoice& choice);

/// Does a tile again, with its other channels: in smaller tiles, or else directly.
void repair(Correlation job, const FftTiling& tiling, const FftTile& tile) {
  job.input = job.input.images(tile.image, 1);
  job.output = job.output.images(tile.image, 1)
                   .crop(tile.x, tile.y, columns_of(tiling.x, tile), tiling.y.outputs_from(tile.y));
  job.left += tile.x;
  job.top += tile.y;
  if (const auto smaller = smallest_tiles(job);
      smaller && 2 * smaller->tiling.points() <= tiling.points()) {
    run_in_tiles(job, *smaller);
  } else {
    job.method = Method::direct;
    backend().correlate(job);
  }
}

template <class Real>
void run(const Correlation& job, const FftTiling& tiling, int threads) {
  const Transforms<Real> transforms(tiling);
  const auto spectrum = backend().cache().find_or_make(spectrum_key(job, tiling), [&] {
    return std::make_shared<Spectrum<Real>>(
        transforms, job.taps.width, job.taps.height,
        [&](int x, int y) { return job.taps.at(x, y); }, job.early_divisor(), threads);
  });
  std::vector<std::uint8_t> is_damaged(tiling.count);
  for_each_in_teams(
      tiling.count, threads, is_too_large_to_own(tiling), [&](int members, auto for_each) {
        TileTransformer<Real> transformer(job, tiling, transforms, *spectrum, members);
        for_each([&](std::int64_t index) {
          is_damaged[index] = transformer.run(tiling.tile(index)) ? 1 : 0;
        });
      });
  for (std::int64_t index = 0; index < tiling.count; index += tiling.channels) {
    const auto first = is_damaged.begin() + index;
    if (std::count(first, first + tiling.channels, 1) > 0) repair(job, tiling, tiling.tile(index));
  }
}

void run_in_tiles(const Correlation& job, const FftChoice& choice) {
  const auto& [tiling, cost] = choice;
  const int threads = threads_for(cost * static_cast<double>(job.output.shape.samples()));
  job.sum_type(Algorithm::fft) == SumType::float32 ? run<float>(job, tiling, threads)
                                                   : run<double>(job, tiling, threads);
}
// NOLINTEND(misc-no-recursion)

}  // namespace

void correlate_by_fft(const Correlation& job) { run_in_tiles(job, choose_tiles(job)); }

}  // namespace pixkern::cpu
