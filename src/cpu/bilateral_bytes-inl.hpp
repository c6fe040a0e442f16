// The bilateral filter on 8-bit pixels under AVX-512 VBMI, which takes 64 distances at once and
// looks their weights up. Sharing such cheap weights would cost more in stores than it saves.
// Highway includes this once for each instruction set, after bilateral_taps-inl.hpp.
#include <array>
#include <cstdlib>

#include "cpu/bilateral_kernels.hpp"

#if HWY_TARGET <= HWY_AVX3_DL
HWY_BEFORE_NAMESPACE();
namespace pixkern::cpu::HWY_NAMESPACE {

using Bytes = hn::ScalableTag<std::uint8_t>;

/// Undoes beforehand the order in which `look_up` deals bytes out to four vectors.
inline constexpr auto kDealing = [] {
  std::array<std::uint8_t, WeightTable::kPartSize> order = {};
  for (int i = 0; i < WeightTable::kPartSize; ++i)
    order[i] = 16 * (i % 16 / 8 * 2 + i % 2) + i / 16 * 4 + i % 8 / 2;
  return order;
}();

/// Takes kParts parts of the table. Skipping those that no lane needs would mispredict on noise.
template <int kParts>
HWY_INLINE Wide<4> look_up(const WeightTable::Part* parts, hn::Vec<Bytes> distances) {
  const __m512i indices =
      _mm512_maskz_permutexvar_epi8(~0ULL, hn::LoadU(Bytes(), kDealing.data()).raw, distances.raw);
  __m512i low = _mm512_setzero_si512();
  __m512i high = _mm512_set1_epi8(WeightTable::kLeast >> 8);
  for (int part = kParts - 1; part >= 0; --part) {
    const auto last = static_cast<char>((part + 1) * WeightTable::kPartSize - 1);
    const __mmask64 is_within = _mm512_cmple_epu8_mask(indices, _mm512_set1_epi8(last));
    const auto pick = [&](__m512i others, const std::uint8_t* bytes) HWY_ATTR {
      return _mm512_mask_permutexvar_epi8(others, is_within, indices, _mm512_load_si512(bytes));
    };
    low = pick(low, parts[part].low_bytes);
    high = pick(high, parts[part].high_bytes);
  }
  const __m512i entries[] = {_mm512_unpacklo_epi8(low, high), _mm512_unpackhi_epi8(low, high)};
  return Wide<4>::of([&](int i) HWY_ATTR {
    // One multiply-add takes an entry from each pair, shifts it, and adds the middle. Highway 1.0.3
    // does not enable its intrinsic.
    const __m512i factors = _mm512_set1_epi32(1 << (WeightTable::kShift + 16 * (i % 2)));
    __m512i bits = _mm512_set1_epi32(WeightTable::kMiddle);
    asm("vpdpwssd %2, %1, %0" : "+v"(bits) : "v"(entries[i / 2]), "v"(factors));
    return Wide<4>::Vector{_mm512_castsi512_ps(bits)};
  });
}

/// A point is its values. One more plane of floats has room for them again, as planes of bytes.
template <int kChannels>
class ByteLoops {
 public:
  static void encode(const Encoding& /*encoding*/, const Planes& samples, const Planes& /*guide*/,
                     int first, int count, float* row, int pitch) {
    const hn::ScalableTag<float> floats;
    const hn::Rebind<std::uint8_t, decltype(floats)> bytes;
    for (std::ptrdiff_t c = 0; c < kChannels; ++c) {
      const float* const from = samples[c];
      for (std::ptrdiff_t x = 0; x < count; x += kSlack) {
        const auto values = hn::LoadU(floats, from + x);
        hn::StoreU(values, floats, row + c * pitch + first + x);
        hn::StoreU(hn::DemoteTo(bytes, hn::NearestInt(values)), bytes,
                   bytes_of(row, c, pitch) + first + x);
      }
    }
  }

  template <int kParts>
  static void gather(const Sweep sweep, float* results) {
    const std::ptrdiff_t pitch = sweep.pitch;
    for (std::ptrdiff_t x = 0; x < sweep.count; x += Floats::kFloats) {
      const Pixels centres = load(sweep.rows[0], x, pitch);
      auto sums = Stack<Floats, kChannels + 1>::zeros();
      for (int dy = -sweep.radius; dy <= sweep.radius; ++dy) {
        float* const row = sweep.rows[dy];
        const WeightTable::Part* const line = sweep.table->line(std::abs(dy));
        const std::ptrdiff_t reach = sweep.reaches[std::abs(dy)];
        for (std::ptrdiff_t dx = -reach; dx <= reach; ++dx) {
          const Floats weight = look_up<kParts>(line + std::abs(dx) * kParts,
                                                distances(centres, load(row, x + dx, pitch)));
          for (int c = 0; c < kChannels; ++c)
            sums[c] = sums[c].plus_product(weight, Floats::load(row + c * pitch + x + dx));
          sums[kChannels] = sums[kChannels] + weight;
        }
      }
      sums.store(results + x, pitch);
    }
  }

 private:
  using Floats = Wide<4>;
  using Pixels = std::array<hn::Vec<Bytes>, kChannels>;

  static std::uint8_t* bytes_of(float* row, std::ptrdiff_t channel, std::ptrdiff_t pitch) {
    return reinterpret_cast<std::uint8_t*>(row + kChannels * pitch) + channel * pitch;
  }

  static HWY_INLINE Pixels load(float* row, std::ptrdiff_t x, std::ptrdiff_t pitch) {
    Pixels pixels;
    for (int c = 0; c < kChannels; ++c) pixels[c] = hn::LoadU(Bytes(), bytes_of(row, c, pitch) + x);
    return pixels;
  }

  static HWY_INLINE hn::Vec<Bytes> distances(const Pixels& a, const Pixels& b) {
    const auto gap = [&](int c) HWY_ATTR {
      return hn::Or(hn::SaturatedSub(a[c], b[c]), hn::SaturatedSub(b[c], a[c]));
    };
    auto sum = gap(0);
    for (int c = 1; c < kChannels; ++c) sum = hn::SaturatedAdd(sum, gap(c));
    return sum;
  }
};

}  // namespace pixkern::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
