// FFTW's estimated plans are slow for large primes, so those lengths take Bluestein's way: with the
// chirp c[n] = exp(-i pi n^2 / N), the transform of x is c times the convolution of c x and
// conj(c).
#include "cpu/line_transform.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

#include "core/transform.hpp"
#include "cpu/backend.hpp"
#include "cpu/fft_kernels.hpp"

namespace pixkern::cpu {
namespace {

/// FFTW has vector code for factors up to 13. The cost of the others grows with their sum.
bool needs_chirp(int length) {
  constexpr int kBreakEven = 32;
  int cost = 0;
  for (int factor = 2; factor < kBreakEven; ++factor) {
    for (; length % factor == 0; length /= factor) cost += factor > 13 ? factor : 0;
  }
  return length > 1 || cost >= kBreakEven;
}

/// The chirp is even, so its two ends may share a place.
std::int64_t convolution_length(int length) {
  const std::int64_t least = 2 * std::int64_t{length} - 2;
  const auto sixteenth = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(least) / 16);
  for (const int sixteenths : {9, 10, 12, 15}) {
    if (sixteenths * sixteenth >= least) return sixteenths * sixteenth;
  }
  return 16 * sixteenth;
}

Lines one_line(std::int64_t length, FftDirection direction) {
  return {length, 1, {1, length}, {1, length}, direction};
}

void multiply(Complex64* values, const std::vector<Complex64>& factors) {
  FftKernels<float>::chosen().multiply(reinterpret_cast<float*>(values),
                                       reinterpret_cast<const float*>(factors.data()),
                                       std::ssize(factors));
}

}  // namespace

std::shared_ptr<const LineTransform> LineTransform::cached(int length, FftDirection direction) {
  return backend().cache().find_or_make(
      {"line transform", {length, static_cast<int>(direction)}},
      [&] { return std::make_shared<LineTransform>(length, direction); });
}

LineTransform::LineTransform(int length, FftDirection direction)
    : length_(length),
      room_(needs_chirp(length) ? convolution_length(length) : length),
      fft_(one_line(room_, direction)) {
  if (room_ == length) return;
  const bool is_forward = direction == FftDirection::forward;
  way_back_.emplace(one_line(room_, is_forward ? FftDirection::inverse : FftDirection::forward));
  const double angle = (is_forward ? -1 : 1) * std::numbers::pi / length;
  std::vector<std::complex<double>> taps(room_);
  for (std::int64_t n = 0; n < length; ++n) {
    const auto chirp = std::polar(1.0, angle * static_cast<double>(n * n % (2L * length)));
    chirp_.emplace_back(chirp);
    taps[n] = taps[(room_ - n) % room_] = std::conj(chirp) / static_cast<double>(room_);
  }
  std::vector<std::complex<double>> spectrum(room_);
  ComplexFft<double>(one_line(room_, direction)).run(taps.data(), spectrum.data());
  filter_.assign(spectrum.begin(), spectrum.end());
}

void LineTransform::run(Complex64* __restrict input, Complex64* __restrict output) const {
  if (!way_back_) {
    fft_.run(input, output);
    return;
  }
  std::fill(std::copy_n(input, length_, output), output + room_, 0);
  multiply(output, chirp_);
  fft_.run(output, input);
  multiply(input, filter_);
  way_back_->run(input, output);
  multiply(output, chirp_);
}

std::int64_t LineTransform::bytes() const {
  return fft_.bytes() + (way_back_ ? way_back_->bytes() : 0) +
         (std::ssize(chirp_) + std::ssize(filter_)) * std::int64_t{sizeof(Complex64)};
}

void split_spectra(const Complex64* __restrict line, int length, Complex64* __restrict first,
                   Complex64* __restrict second) {
  first[0] = line[0].real();
  second[0] = line[0].imag();
  for (int k = 1; k < half_columns(length); ++k) {
    const Complex64& own = line[k];
    const Complex64& other = line[length - k];
    first[k] = {0.5F * (own.real() + other.real()), 0.5F * (own.imag() - other.imag())};
    second[k] = {0.5F * (own.imag() + other.imag()), 0.5F * (other.real() - own.real())};
  }
}

void join_spectra(const Complex64* __restrict first, const Complex64* __restrict second, int length,
                  Complex64* __restrict line) {
  line[0] = {first[0].real(), second[0].real()};
  for (int k = 1; k < (length + 1) / 2; ++k) {
    line[k] = {first[k].real() - second[k].imag(), first[k].imag() + second[k].real()};
    line[length - k] = {first[k].real() + second[k].imag(), second[k].real() - first[k].imag()};
  }
  if (length % 2 == 0) line[length / 2] = {first[length / 2].real(), second[length / 2].real()};
}

}  // namespace pixkern::cpu
