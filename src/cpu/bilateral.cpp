// A task walks down a tile with a ring of rows of points, one ring for each group of channels.
#include "cpu/bilateral.hpp"

#include <algorithm>
#include <vector>

#include "core/bilateral_exact.hpp"
#include "cpu/planar_row.hpp"

namespace pixkern::cpu {
namespace {

/// What the tiles of a job share.
struct Tables {
  Tables(const Bilateral& job, Weighing weighing, const BilateralKernels& loops) : kernels(loops) {
    if (weighing == Weighing::looked_up) weights = WeightTable(job);
    for (int line = 0; line <= job.radius; ++line) {
      reaches.push_back(job.reach(line));
      for (int tap = -job.radius; tap <= job.radius; ++tap)
        space.push_back(job.space_exponent(line, tap));
    }
  }

  BilateralKernels kernels;
  std::vector<int> reaches;
  std::vector<float> space;
  WeightTable weights;
};

/// The planes that a ring holds for one row of one group.
int planes_in_row(const BilateralKernels& kernels, Weighing weighing) {
  return kernels.fields + (weighing == Weighing::paired ? kernels.values + 1 : 0);
}

template <class Form>
void redo_in_doubles(const Bilateral& job, const Sweep& sweep, float* sums) {
  if constexpr (kIsKeyed<Form>) {
    for (int x = 0; x < sweep.count; ++x) {
      if (!needs_doubles(job, channels_at<Form::kValues + 1>(sums + x, sweep.pitch))) continue;
      const auto exact =
          exact_sums<Form>(job, [rows = sweep.rows, pitch = sweep.pitch, x](int dx, int dy) {
            return channels_at<Form::kFields>(rows[dy] + x + dx, pitch);
          });
      for (int i = 0; i <= Form::kValues; ++i) sums[x + i * sweep.pitch] = exact[i];
    }
  }
}

/// Rows count from the tile's first.
class TileFilter {
 public:
  TileFilter(const Bilateral& job, const Tables& tables, Weighing weighing, const Tile& tile)
      : job_(job),
        tables_(tables),
        kernels_(tables.kernels),
        is_paired_(weighing == Weighing::paired),
        tile_(tile),
        radius_(job.radius),
        side_(2 * radius_ + 1),
        margin_(round_up(radius_, kSlack)),
        // An odd number of cache lines, so that the planes spread over the cache's sets.
        pitch_((divide_up(margin_ + tile.samples + radius_ + kSweepSlack, kSlack) | 1) * kSlack),
        ring_(side_ * job.groups(), planes_in_row(kernels_, weighing) * pitch_),
        sums_(1, (kernels_.values + 1) * pitch_),
        results_(kMaxChannels, pitch_),
        samples_(job, kernels_, static_cast<int>(tile.image), tile.samples + 2 * radius_),
        guide_(job, kernels_, static_cast<int>(tile.image),
               job.has_guide ? tile.samples + 2 * radius_ : 0) {
    // Twice round the ring, so that any window is a run of these.
    for (int group = 0; group < job.groups(); ++group) {
      for (int row = 0; row < 2 * side_; ++row)
        rows_.push_back(ring_[group * side_ + row % side_] + margin_);
    }
  }

  void run() {
    // Pairs reach the tile's rows from the centres above and below it too.
    const int lead = is_paired_ ? radius_ : 0;
    int loaded = -radius_;
    for (int y = -lead; y < tile_.rows + lead; ++y) {
      while (loaded <= y + radius_ && loaded < tile_.rows + radius_) load(loaded++);
      if (is_paired_) pair(y);
      if (y >= lead) finish(y - lead);
    }
  }

 private:
  float* const* window(int group, int y) const {
    return &rows_[group * 2 * side_ + (y + side_) % side_ + radius_];
  }

  Sweep sweep(int group, int y) const {
    return {window(group, y),       pitch_,
            tile_.samples,          radius_,
            tables_.reaches.data(), tables_.space.data(),
            job_.range_factor,      &tables_.weights};
  }

  float* paired_sums(int group, int y) const {
    return window(group, y)[0] + std::ptrdiff_t{kernels_.fields} * pitch_;
  }

  /// Returns the guide.
  const PlanarRow& read(int y, int halo) {
    const int x = tile_.x - halo;
    const int count = tile_.samples + 2 * halo;
    samples_.read(job_.input, x, job_.top + tile_.y + y, count);
    if (!job_.has_guide) return samples_;
    guide_.read(job_.guide, x, job_.top + tile_.y + y, count);
    return guide_;
  }

  void load(int y) {
    const PlanarRow& guide = read(y, radius_);
    for (int group = 0; group < job_.groups(); ++group) {
      kernels_.encode(encoding_, samples_.planes(group), guide.planes(group), -radius_,
                      tile_.samples + 2 * radius_, window(group, y)[0], pitch_);
      if (!is_paired_) continue;
      float* const sums = paired_sums(group, y) - margin_;
      std::fill_n(std::fill_n(sums, kernels_.values * pitch_, 0.0F), pitch_, 1.0F);
    }
  }

  void pair(int y) const {
    const bool is_output = y >= 0 && y < tile_.rows;
    for (int group = 0; group < job_.groups(); ++group) {
      kernels_.pair(sweep(group, y), is_output ? -radius_ : -y,
                    is_output ? radius_ : tile_.rows - 1 - y);
    }
  }

  void finish(int y) {
    // Only what is missing or a float has to be read again, to keep its bits.
    const bool is_in_ring = !job_.is_keyed && !job_.may_lack_pixels;
    const PlanarRow& guide = is_in_ring ? samples_ : read(y, 0);
    for (int group = 0; group < job_.groups(); ++group) {
      if (!is_paired_) gather(group, y);
      const Planes samples =
          is_in_ring ? planes_from(window(group, y)[0], kernels_.values) : samples_.planes(group);
      kernels_.decode(encoding_, samples, is_in_ring ? job_.inverse_scale : 1, guide.planes(group),
                      tile_.samples, is_paired_ ? paired_sums(group, y) : sums_[0], pitch_,
                      results_[group]);
    }
    samples_.write(planes_from(results_[0], job_.output.channels), tile_.x, tile_.y + y,
                   tile_.samples);
  }

  Planes planes_from(float* first, int count) const {
    Planes planes;
    for (int i = 0; i < kMaxChannels; ++i)
      planes[i] = first + std::ptrdiff_t{std::min(i, count - 1)} * pitch_;
    return planes;
  }

  void gather(int group, int y) const {
    const Sweep row = sweep(group, y);
    kernels_.gather(row, sums_[0]);
    // Other sums of integers are always right.
    if (job_.fills_missing || job_.has_too_fine_range || job_.input.type == PixelType::float32)
      with_form(job_, [&](auto form) { redo_in_doubles<decltype(form)>(job_, row, sums_[0]); });
  }

  const Bilateral& job_;
  const Tables& tables_;
  const BilateralKernels& kernels_;
  const Encoding encoding_{job_};
  const bool is_paired_;
  const Tile tile_;
  const int radius_;
  const int side_;
  /// The columns before the tile's first, in each plane of the ring.
  const int margin_;
  const int pitch_;
  Rows<float> ring_;
  std::vector<float*> rows_;
  Rows<float> sums_;
  Rows<float> results_;
  PlanarRow samples_;
  PlanarRow guide_;
};

}  // namespace

bool try_bilateral(const Bilateral& job, Weighing weighing) {
  const auto kernels = bilateral_kernels(job, weighing);
  if (!kernels) return false;
  // The ring stays within the second-level cache.
  constexpr int kCacheBytes = 768 << 10;
  const Tables tables(job, weighing, *kernels);
  const int side = 2 * job.radius + 1;
  const int column_bytes =
      side * job.groups() * planes_in_row(tables.kernels, weighing) * int{sizeof(float)};
  const int widest = std::max(kCacheBytes / column_bytes, row_kernels().block);
  const double steps = 10.0 * job.input.channels * (side * side + 8);
  for_each_tile({job.width, job.height, 1, job.pictures}, side, widest, steps,
                [&](const Tile& tile) { TileFilter(job, tables, weighing, tile).run(); });
  return true;
}

}  // namespace pixkern::cpu
