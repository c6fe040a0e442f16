#include "cuda/band_plan.hpp"

namespace pixkern::cuda {
namespace {

/// What remains of `value` once its lowest digit is taken off.
std::int64_t higher_digits(std::int64_t value) { return (value + 128) >> 8; }

}  // namespace

BandShape::BandShape(const Correlation& job, int leading_zeros)
    : rows(job.taps.height),
      lead(leading_zeros),
      span(lead + job.span()),
      line_bytes(round_up(span + kBandOutputs - 1, kBandOutputs)) {
  std::int64_t lowest = job.taps.lowest;
  std::int64_t highest = job.taps.highest;
  for (;; ++digits) {
    lowest = higher_digits(lowest);
    highest = higher_digits(highest);
    if (lowest == 0 && highest == 0) break;
  }
}

std::vector<std::int8_t> band_lines(const Correlation& job, const BandShape& shape) {
  std::vector<std::int8_t> lines(shape.bytes());
  for (int y = 0; y < job.taps.height; ++y) {
    for (int x = 0; x < job.taps.width; ++x) {
      std::int64_t rest = job.taps.at(x, y);
      for (int digit = shape.digits - 1; digit >= 0; --digit) {
        lines[shape.line(digit, y) + shape.lead + x * job.input.shape.channels] =
            static_cast<std::int8_t>(rest);
        rest = higher_digits(rest);
      }
    }
  }
  return lines;
}

}  // namespace pixkern::cuda
