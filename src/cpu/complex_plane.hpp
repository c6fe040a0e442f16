// The memory that transforms work in.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>

#include "cpu/tiles.hpp"

namespace pixkern::cpu {

/// Lines of complex values. An odd number of cache lines apart, they spread over the cache's
/// sets.
template <class Real>
class ComplexPlane {
 public:
  static std::int64_t pitch_for(std::int64_t length) {
    return round_up<std::int64_t>(length, 16) + 8;
  }

  ComplexPlane(int lines, std::int64_t length, Contents contents = Contents::zeros)
      : pitch_(pitch_for(length)), rows_(lines, 2 * pitch_, contents) {}

  std::complex<Real>* operator[](int line) const {
    return reinterpret_cast<std::complex<Real>*>(rows_[line]);
  }
  /// A line's real and imaginary parts, in turn.
  Real* parts(int line) const { return rows_[line]; }
  void clear(int first, int end) const { std::fill(rows_[first], rows_[end], 0); }
  std::int64_t pitch() const { return pitch_; }

 private:
  std::int64_t pitch_;
  Rows<Real> rows_;
};

}  // namespace pixkern::cpu
