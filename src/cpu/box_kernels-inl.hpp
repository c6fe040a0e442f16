// The box filter's loops. Highway includes this once for each instruction set.
#include <hwy/highway.h>

#include <array>
#include <bit>
#include <span>

#include "cpu/row_kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixkern::cpu::HWY_NAMESPACE {

template <class Pixel>
HWY_NOINLINE void slide_down_as(const Pixel* HWY_RESTRICT entering,
                                const Pixel* HWY_RESTRICT leaving, int count,
                                std::int32_t* HWY_RESTRICT sums) {
  if (leaving == nullptr) {
    for (int x = 0; x < count; ++x) sums[x] += entering[x];
  } else {
    for (int x = 0; x < count; ++x) sums[x] += entering[x] - leaving[x];
  }
}

inline void slide_down(PixelType type, const void* entering, const void* leaving, int count,
                       std::int32_t* sums) {
  with_pixel(type, [&]<class Pixel>(Pixel) {
    if constexpr (sizeof(Pixel) <= 2) {
      slide_down_as(static_cast<const Pixel*>(entering), static_cast<const Pixel*>(leaving), count,
                    sums);
    }
  });
}

/// Within a vector, running sums take a shuffle for each doubling of their reach.
inline void slide_along(const std::int32_t* values, int spacing, int lag, int count,
                        std::int32_t* out) {
#if HWY_TARGET == HWY_SCALAR
  for (int x = 0; x < count; ++x)
    out[x] = (x < spacing ? 0 : out[x - spacing]) + values[x] - values[x - lag];
#else
  constexpr int kLanes = PairSum::kLanes;
  constexpr int kDoublings = std::bit_width(kLanes - 1U);
  const auto lanes = hn::Iota(Words(), 0);
  hn::Vec<Words> sources[kDoublings];
  hn::Mask<Words> has_source[kDoublings];
  // Grey starts with shifts within blocks of four lanes, which are cheaper, and then takes the
  // last lanes of earlier blocks.
  constexpr int kBlockDoublings = 2;
  const auto ends = hn::Or(lanes, hn::Set(Words(), spacing == 1 ? 3 : 0));
  for (int i = 0; i < kDoublings; ++i) {
    const auto source = hn::Sub(ends, hn::Set(Words(), spacing << i));
    has_source[i] = hn::Gt(source, hn::Set(Words(), -1));
    sources[i] = hn::IfThenElseZero(has_source[i], source);
  }
  std::array<std::int32_t, kLanes> last_of_channel;
  for (int i = 0; i < kLanes; ++i) last_of_channel[i] = kLanes - spacing + i % spacing;
  const auto lasts = hn::SetTableIndices(Words(), last_of_channel.data());

  auto carry = hn::Zero(Words());
  for (std::ptrdiff_t x = 0; x < count; x += kLanes) {
    auto sums = hn::Sub(hn::LoadU(Words(), values + x), hn::LoadU(Words(), values + x - lag));
    const auto add_earlier = [&](int i) {
      const auto earlier = hn::TableLookupLanes(sums, hn::IndicesFromVec(Words(), sources[i]));
      sums = hn::Add(sums, hn::IfThenElseZero(has_source[i], earlier));
    };
    if (spacing == 1) {
      sums = hn::Add(sums, hn::ShiftLeftLanes<1>(Words(), sums));
      sums = hn::Add(sums, hn::ShiftLeftLanes<2>(Words(), sums));
    } else {
      for (int i = 0; i < kBlockDoublings; ++i) add_earlier(i);
    }
    for (int i = kBlockDoublings; i < kDoublings; ++i) add_earlier(i);
    hn::StoreU(hn::Add(sums, carry), Words(), out + x);
    // Where each lane keeps its channel, the next turn need not wait for a shuffle.
    if (spacing == 3) carry = hn::TableLookupLanes(carry, lasts);
    carry = hn::Add(carry, hn::TableLookupLanes(sums, lasts));
  }
#endif
}

template <class Pixel, class Sum>
HWY_NOINLINE void accumulate_as(const Pixel* HWY_RESTRICT pixels, int count,
                                double* HWY_RESTRICT totals, double factor,
                                const Sum* HWY_RESTRICT others, Sum* HWY_RESTRICT out) {
  for (int x = 0; x < count; ++x) {
    totals[x] += pixels[x];
    if constexpr (std::is_floating_point_v<Sum>) {
      out[x] = others[x] + static_cast<Sum>(factor * totals[x]);
    } else {
      out[x] =
          others[x] + Sum{static_cast<std::int64_t>(factor)} * static_cast<std::int64_t>(totals[x]);
    }
  }
}

template <class Sum>
void accumulate(PixelType type, const void* pixels, int count, double* totals, double factor,
                const Sum* others, Sum* out) {
  with_pixel(type, [&]<class Pixel>(Pixel) {
    accumulate_as(static_cast<const Pixel*>(pixels), count, totals, factor, others, out);
  });
}

template <class Lanes, class Sum = Lanes::Sum>
void add_rows(std::span<const Sum* const> rows, int count, Sum* out) {
  using Sums = Block<Lanes>;
  for (std::ptrdiff_t x = 0; x < count; x += Sums::kSamples) {
    Sums block(0);
    for (const Sum* row : rows) block.add(row + x);
    block.store(out + x);
  }
}

template <class Lanes, class Sum = Lanes::Sum>
PartialKernels<Sum> partial_kernels() {
  return {accumulate<Sum>, add_rows<Lanes>};
}

}  // namespace pixkern::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
