// Transforms of one contiguous line, at much the same speed for every length.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "cpu/fftw.hpp"

namespace pixkern::cpu {

using Complex64 = std::complex<float>;

/// Unscaled. Any number of threads may run one at once.
class LineTransform {
 public:
  /// From the CPU's cache.
  static std::shared_ptr<const LineTransform> cached(int length, FftDirection direction);

  LineTransform(int length, FftDirection direction);

  /// The values that both lines of `run` need room for.
  std::int64_t room() const { return room_; }
  /// Overwrites `input` too. Both are aligned as FFTW needs.
  void run(Complex64* input, Complex64* output) const;

  std::int64_t bytes() const;

 private:
  int length_;
  std::int64_t room_;
  ComplexFft<float> fft_;
  /// Empty unless the length has a large prime.
  std::optional<ComplexFft<float>> way_back_;
  std::vector<Complex64> chirp_;
  std::vector<Complex64> filter_;
};

// Two real rows are transformed as the real and imaginary parts of one line. That is faster than
// FFTW's real transforms, which have no vector code at all for odd lengths.

/// From the transform of such a line, the first length / 2 + 1 bins of each row's.
void split_spectra(const Complex64* line, int length, Complex64* first, Complex64* second);
/// The reverse. Like NumPy, it ignores the imaginary parts that no real row's spectrum has.
void join_spectra(const Complex64* first, const Complex64* second, int length, Complex64* line);

}  // namespace pixkern::cpu
