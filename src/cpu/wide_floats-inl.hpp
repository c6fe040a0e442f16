// Several vectors that take each step together. A processor looks too few instructions ahead to
// overlap the long chains of an exponential by itself. Highway includes this once for each
// instruction set.
#include <hwy/highway.h>

#include <cstddef>

#if HWY_ARCH_X86_64
#include <immintrin.h>
#endif

HWY_BEFORE_NAMESPACE();
namespace pixkern::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// While it lasts, this thread takes denormals as zeros. x86 would take a hundred cycles for each.
class NoDenormals {
#if HWY_ARCH_X86_64
 public:
  NoDenormals() { _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON); }
  ~NoDenormals() { _mm_setcsr(saved_); }
  NoDenormals(const NoDenormals&) = delete;
  NoDenormals& operator=(const NoDenormals&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

template <int kVectors>
struct Wide {
  using Tag = hn::ScalableTag<float>;
  using Vector = hn::Vec<Tag>;
  static constexpr std::ptrdiff_t kLanes = hn::MaxLanes(Tag());
  static constexpr std::ptrdiff_t kFloats = kVectors * kLanes;

  /// Of make(0), make(1) and so on.
  template <class Make>
  static HWY_INLINE Wide of(Make make) {
    Wide result;
    for (int i = 0; i < kVectors; ++i) result.vectors[i] = make(i);
    return result;
  }

  static HWY_INLINE Wide splat(float value) {
    return of([&](int) HWY_ATTR { return hn::Set(Tag(), value); });
  }

  static HWY_INLINE Wide load(const float* from) {
    return of([&](int i) HWY_ATTR { return hn::LoadU(Tag(), from + i * kLanes); });
  }

  HWY_INLINE void store(float* to) const {
    for (int i = 0; i < kVectors; ++i) hn::StoreU(vectors[i], Tag(), to + i * kLanes);
  }

  HWY_INLINE Wide operator+(const Wide& other) const {
    return of([&](int i) HWY_ATTR { return hn::Add(vectors[i], other.vectors[i]); });
  }

  HWY_INLINE Wide operator-(const Wide& other) const {
    return of([&](int i) HWY_ATTR { return hn::Sub(vectors[i], other.vectors[i]); });
  }

  HWY_INLINE Wide operator*(const Wide& other) const {
    return of([&](int i) HWY_ATTR { return hn::Mul(vectors[i], other.vectors[i]); });
  }

  HWY_INLINE Wide plus_product(const Wide& a, const Wide& b) const {
    return of([&](int i) HWY_ATTR { return hn::MulAdd(a.vectors[i], b.vectors[i], vectors[i]); });
  }

  HWY_INLINE Wide minus_product(const Wide& a, const Wide& b) const {
    return of([&](int i)
                  HWY_ATTR { return hn::NegMulAdd(a.vectors[i], b.vectors[i], vectors[i]); });
  }

  HWY_INLINE Wide magnitude() const {
    return of([&](int i) HWY_ATTR { return hn::Abs(vectors[i]); });
  }

  HWY_INLINE Wide nan_as_zero() const {
    return of([&](int i) HWY_ATTR {
      return hn::IfThenElseZero(hn::Eq(vectors[i], vectors[i]), vectors[i]);
    });
  }

  // NOLINTBEGIN(modernize-use-std-numbers): a fitted coefficient is only near ln 2.
  /// Of exponents up to 0, within 3e-6 of itself, or 1.1e-4 if coarse. It needs a NoDenormals.
  template <bool kIsCoarse>
  HWY_INLINE Wide power_of_two() const {
#if HWY_TARGET <= HWY_AVX3
    const Wide fraction = of([&](int i) HWY_ATTR {  // From 0 to 1.
      return Vector{_mm512_reduce_ps(vectors[i].raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
    });
    const Wide power =
        kIsCoarse ? fraction.polynomial(1, 0.69511679F, 0.22764499F, 0.07706705F)
                  : fraction.polynomial(1, 0.69304485F, 0.24128020F, 0.05224247F, 0.01342668F);
    return of([&](int i) HWY_ATTR {
      return Vector{_mm512_maskz_scalef_ps(0xFFFF, power.vectors[i].raw, vectors[i].raw)};
    });
#else
    // The bits of 2^-127 come out as 0.
    const Wide exponent =
        of([&](int i) HWY_ATTR { return hn::Max(vectors[i], hn::Set(Tag(), -127)); });
    // Adding this rounds to a whole number, and leaves that in the lowest bits.
    const Wide rounder = splat(0x1.8p23F);
    const Wide whole = exponent + rounder;
    const Wide fraction = exponent - (whole - rounder);  // From -1/2 to 1/2.
    const Wide power =
        kIsCoarse ? fraction.polynomial(1, 0.69328293F, 0.24221096F, 0.05500893F)
                  : fraction.polynomial(1, 0.69312419F, 0.24024099F, 0.05590642F, 0.00958285F);
    return of([&](int i) HWY_ATTR {
      const hn::RebindToUnsigned<Tag> words;
      const auto bits = hn::Add(hn::BitCast(words, power.vectors[i]),
                                hn::ShiftLeft<23>(hn::BitCast(words, whole.vectors[i])));
      return hn::BitCast(Tag(), bits);
    });
#endif
  }
  // NOLINTEND(modernize-use-std-numbers)

  /// The minimax coefficients above start with the constant.
  template <class... Higher>
  HWY_INLINE Wide polynomial(float lowest, Higher... higher) const {
    if constexpr (sizeof...(higher) == 0) {
      return splat(lowest);
    } else {
      return splat(lowest).plus_product(*this, polynomial(higher...));
    }
  }

  Vector vectors[kVectors];
};

}  // namespace pixkern::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
