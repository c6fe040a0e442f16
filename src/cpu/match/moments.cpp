#include "cpu/match/moments.hpp"

namespace pixkern::cpu {

MaskedMoments::MaskedMoments(const Pattern& pattern, TapSpectra<double>& mask, int threads)
    : pattern_(pattern), mask_(mask), threads_(threads), spare_(threads, 2 * mask.tiling.x.length) {
  sums.reserve(pattern.channels + 1);
  for (int index = 0; index <= pattern.channels; ++index) sums.emplace_back(mask, threads);
}

void MaskedMoments::correlate(const TileSamples& samples) {
  const Patch<double>& patch = samples.patch;
  const int width = patch.width();
  const auto run = [&](Correlator<double>& correlator, auto fill) {
    correlator.run(width, patch.height(), 1,
                   [&](int thread, int /*only*/, int y, double* out) { fill(thread, y, out); });
  };
  for (int channel = 0; channel < pattern_.channels; ++channel) {
    run(sums[channel],
        [&](int /*thread*/, int y, double* out) { samples.centre(channel, y, 1, out); });
  }
  run(sums.back(), [&](int thread, int y, double* out) {
    std::fill_n(out, width, 0);
    for (int channel = 0; channel < pattern_.channels; ++channel)
      samples.slide_down(channel, y, std::nullopt, spare_[thread], out);
  });
  if (const auto marks = samples.wilds(0)) {
    run(wilds ? *wilds : wilds.emplace(mask_, threads_), [&](int /*thread*/, int y, double* out) {
      row_kernels().of<double>().widen(PixelType::uint8, marks->row(y), width, out);
    });
  }
}

MomentRows::MomentRows(const Pattern& pattern, const FftTiling& tiling, const TileSamples& samples,
                       const MaskedMoments* masked, int thread, int top)
    : pattern_(pattern),
      samples_(samples),
      masked_(masked),
      thread_(thread),
      top_(top),
      y_(top),
      margin_(round_up(pattern.width + SharedKernels::kOverrun, 8)),
      rows_(2 * pattern.channels + 3, margin_ + 2 * tiling.x.length + SharedKernels::kOverrun),
      counts_(2, samples.patch.windows().samples) {
  const int channels = pattern.channels;
  const int count = samples.patch.windows().samples;
  const int first = masked != nullptr ? 0 : pattern.width - 1;
  const double* zeros = totals(channels + 1);
  for (int channel = 0; channel < kMaxChannels; ++channel) {
    row_.pivots[channel] = samples.ranges[channel].pivot;
    row_.sums[channel] = channel < channels ? totals(channel) + first : zeros;
    row_.corners[channel] = zeros;
  }
  row_.squares = totals(channels) + first;
  row_.error = error();
  std::fill_n(counts_[0], count, 1);
  row_.breaks = counts_[0];
  row_.wilds = counts_[1];
  if (const auto marks = samples.breaks(top))
    breaks_.emplace(*marks, samples.break_width(), samples.break_height(), count);
  if (masked != nullptr) return;
  if (const auto marks = samples.wilds(top))
    wilds_.emplace(*marks, pattern.width, pattern.height, count);
  for (int y = top; y < top + pattern.height - 1; ++y) slide_down(y, std::nullopt);
}

SharedRow MomentRows::next() {
  masked_ != nullptr ? read_masked() : slide();
  if (wilds_) row_.wilds = wilds_->next();
  if (breaks_) {
    row_.breaks = breaks_->next();
    for (int channel = 0; channel < pattern_.channels; ++channel)
      row_.corners[channel] = samples_.patch.row(channel, y_);
  }
  ++y_;
  return row_;
}

// The spread is the squares less the square of each sum over the count. So an error in a sum weighs
// up to twice the peak.
double MomentRows::error() const {
  const double largest_square = pattern_.channels * samples_.peak * samples_.peak;
  const double count = pattern_.summary.count;
  if (masked_ != nullptr) return masked_spread_error(count, largest_square);
  if (samples_.has_exact_sums()) return 0;
  // Each step down or along rounds a sum of about a window's size, and a few smaller terms.
  const Patch<double>& patch = samples_.patch;
  const double steps = 1.0 * pattern_.channels * patch.height() + patch.width();
  return 3 * 0x1p-53 * steps * (pattern_.width + 8.0) * (pattern_.height + 4.0) * largest_square;
}

void MomentRows::slide_down(int entering, std::optional<int> leaving) {
  for (int channel = 0; channel < pattern_.channels; ++channel)
    samples_.slide_down(channel, entering, leaving, columns(channel), columns(pattern_.channels));
}

void MomentRows::slide() {
  slide_down(y_ + pattern_.height - 1, y_ > top_ ? std::optional(y_ - 1) : std::nullopt);
  for (int index = 0; index <= pattern_.channels; ++index)
    kernels_.slide_along(columns(index), pattern_.width, samples_.patch.width(), totals(index));
}

void MomentRows::read_masked() {
  for (int index = 0; index <= pattern_.channels; ++index)
    masked_->sums[index].read(thread_, y_, totals(index));
  if (!samples_.wilds(0) || !masked_->wilds) return;
  masked_->wilds->read(thread_, y_, columns(0));
  std::transform(columns(0), columns(0) + samples_.patch.windows().samples, counts_[1],
                 [](double count) { return count > 0.5 ? 1 : 0; });
}

}  // namespace pixkern::cpu
