#include "cpu/fft_inspect.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "cpu/row_source.hpp"

namespace pixkern::cpu {
namespace {

// A byte holds the kinds of one sample or window.
std::uint8_t packed(const Kinds& kinds) {
  return kinds.high | kinds.low << 1 | kinds.weak << 2 | kinds.nan << 3;
}
Kinds unpacked(unsigned byte) { return {byte, byte >> 1, byte >> 2, byte >> 3}; }

template <class Pixel>
void classify(Inspector inspector, const Pixel* row, Shape shape, int channel,
              std::uint8_t* __restrict kinds) {
  for_each_sample(shape, channel, [&](std::int64_t x, std::int64_t sample) {
    kinds[x] = packed(inspector.kinds_of(static_cast<float>(row[sample]), 1));
  });
}

/// Each byte gains the bits of the `taps - 1` that follow it at that stride, in log2(taps) passes.
void gather_bits(std::span<std::uint8_t> bytes, std::size_t stride, int taps) {
  for (int covered = 1; covered < taps;) {
    const int step = std::min(covered, taps - covered);
    const std::size_t distance = step * stride;
    for (std::size_t i = 0; i < bytes.size() - distance; ++i) bytes[i] |= bytes[i + distance];
    covered += step;
  }
}

/// Mends a row, and returns whether any of it must be summed again.
template <class Pixel>
bool judge_row(Inspector inspector, const std::uint8_t* __restrict kinds, Shape shape, int channel,
               Pixel* row) {
  unsigned damage = 0;
  for_each_sample(shape, channel, [&](auto x, auto sample) {
    const Pixel pixel = row[sample];
    const unsigned doubtful = inspector.doubts(static_cast<float>(pixel)) ? 1 : 0;
    const Verdicts verdicts = inspector.judge(unpacked(kinds[x]), doubtful);
    const Pixel number = (verdicts.zero & 1) != 0 ? 0 : pixel;
    row[sample] = (verdicts.nan & 1) != 0 ? Verdicts::nan_as<Pixel>() : number;
    damage |= verdicts.sum_again;
  });
  return (damage & 1) != 0;
}

}  // namespace

bool inspect(const Correlation& job, const Tile& region, int channel, const Inspector& inspector) {
  const int channels = job.input.shape.channels;
  const Shape outputs = {region.samples / channels, region.rows, channels};
  const Shape inputs = {outputs.width + job.taps.width - 1, outputs.height + job.taps.height - 1,
                        channels};
  const RowSource source(job, region);
  const Rows<float> buffer(1, source.samples);
  std::vector<std::uint8_t> kinds(inputs.width * inputs.height);
  with_pixel(job.input.type, [&]<class Pixel>(Pixel) {
    for (int y = 0; y < inputs.height; ++y) {
      classify(inspector, static_cast<const Pixel*>(source.row(y, buffer[0])), inputs, channel,
               &kinds[y * inputs.width]);
    }
  });
  gather_bits(kinds, 1, job.taps.width);
  gather_bits(kinds, inputs.width, job.taps.height);
  return with_pixel(job.output.type, [&]<class Pixel>(Pixel) {
    for (int y = 0; y < outputs.height; ++y) {
      Pixel* row = job.output.row<Pixel>(region.y + y, region.image) + region.x;
      if (judge_row(inspector, &kinds[y * inputs.width], outputs, channel, row)) return true;
    }
    return false;
  });
}

}  // namespace pixkern::cpu
