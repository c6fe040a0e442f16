// How the bilateral kernels hold a pixel, as a point, and how their sums become a pixel again.
//
// Missing pixels are encoded so that the loops over taps need no test for them.
#pragma once

#include <cmath>

#include "core/bilateral.hpp"

namespace pixkern {

template <int kCount>
struct alignas(kCount % 4 == 0 ? 16
               : kCount == 2   ? 8
                               : 4) Channels {
  PIXKERN_PORTABLE float& operator[](int index) { return all[index]; }
  PIXKERN_PORTABLE float operator[](int index) const { return all[index]; }

  float all[kCount];
};

/// Sums keep to their error bound by starting afresh after about this many taps.
inline constexpr int kBilateralRunTaps = 64;

/// Ends a run. What rounding keeps out of the total stays in the run, so nothing is lost.
PIXKERN_PORTABLE void carry(float& total, float& run) {
  const float sum = total + run;
  run -= sum - total;
  total = sum;
}

/// A pixel's paired sums take half its window in one run. Past this radius, like terms can round
/// the same way often enough to break the error bound.
inline int largest_paired_radius(PixelType type) {
  if (type == PixelType::uint8) return 32;
  return size_of(type) == 2 ? 8 : 7;
}

/// Whether a pixel's samples are all finite, and not all `missing`.
template <int kCount>
PIXKERN_PORTABLE bool is_present(const Channels<kCount>& samples, float missing = NAN,
                                 float limit = kHighest<float>) {
  bool is_finite = true;
  bool differs = false;
  for (int i = 0; i < kCount; ++i) {
    is_finite &= fabsf(samples[i]) <= limit;
    differs |= samples[i] != missing;
  }
  return is_finite && differs;
}

/// The numbers that turn samples into points. A form may have more channels than a job; the extra
/// samples repeat the last, and are scaled to 0.
struct Encoding {
  PIXKERN_PORTABLE explicit Encoding(const Bilateral& job)
      : missing(job.missing),
        limit(fminf(0x1p60F * job.inverse_scale, kHighest<float>)),
        inverse_scale(job.inverse_scale),
        has_guide(job.has_guide),
        fills_missing(job.fills_missing) {
    for (int i = 0; i < kMaxChannels; ++i) scales[i] = i < job.keys() ? job.scale : 0;
  }

  float missing;
  /// Unequal floats beyond this are too many sigmas apart to weigh anything.
  float limit;
  float inverse_scale;
  bool has_guide;
  bool fills_missing;
  float scales[kMaxChannels];
};

/// Each form of point is of one kind.
enum class PointKind { plain, keyed, bytes };

template <class Form>
inline constexpr bool kIsPlain = Form::kKind == PointKind::plain;
template <class Form>
inline constexpr bool kIsKeyed = Form::kKind == PointKind::keyed;

/// A picture that guides itself. A point is its samples, scaled so that a squared distance is an
/// exponent. The sums are of weighted differences from the centre, and lastly of weights.
template <int kChannels, bool kL1 = false>
struct PlainForm {
  static constexpr PointKind kKind = PointKind::plain;
  static constexpr bool kIsL1 = kL1;
  static constexpr int kValues = kChannels;
  static constexpr int kKeys = kChannels;
  static constexpr int kFirstKey = 0;
  static constexpr int kFields = kChannels;

  PIXKERN_PORTABLE static Channels<kFields> encode_present(const Encoding& encoding,
                                                           Channels<kValues> samples) {
    for (int i = 0; i < kValues; ++i) samples[i] *= encoding.scales[i];
    return samples;
  }

  /// Missing pixels all lie at one far point, so they weigh only on each other, and add no
  /// difference.
  PIXKERN_PORTABLE static Channels<kFields> encode(const Encoding& encoding,
                                                   const Channels<kValues>& samples,
                                                   const Channels<kKeys>& /*guide*/) {
    const bool counts = is_present(samples, encoding.missing, encoding.limit);
    Channels<kFields> point = encode_present(encoding, samples);
    for (int i = 0; i < kValues; ++i) point[i] = counts ? point[i] : 0x1p100F;
    return point;
  }

  PIXKERN_PORTABLE static Channels<kValues> decode(const Encoding& encoding,
                                                   Channels<kValues> samples,
                                                   const Channels<kKeys>& /*guide*/,
                                                   const Channels<kValues + 1>& sums) {
    const float factor = reciprocal(sums[kValues]) * encoding.inverse_scale;
    for (int i = 0; i < kValues; ++i) samples[i] += sums[i] * factor;
    return samples;
  }
};

/// The general form. A point is its values, then 1, then its keys, which distances are taken on. A
/// missing pixel has zeros before its keys, and NaN for keys if it lacks those too; a distance of
/// NaN counts as none. The sums are of all that comes before the keys, weighted.
template <int kValueCount, int kKeyCount, bool kL1 = false>
struct KeyedForm {
  static constexpr PointKind kKind = PointKind::keyed;
  static constexpr bool kIsL1 = kL1;
  static constexpr int kValues = kValueCount;
  static constexpr int kKeys = kKeyCount;
  static constexpr int kFirstKey = kValues + 1;
  static constexpr int kFields = kFirstKey + kKeys;

  PIXKERN_PORTABLE static Channels<kFields> encode(const Encoding& encoding,
                                                   const Channels<kValues>& samples,
                                                   const Channels<kKeys>& guide) {
    const bool counts = is_present(samples, encoding.missing) && is_present(guide);
    const bool has_keys = counts || (encoding.has_guide && is_present(guide));
    Channels<kFields> point;
    for (int i = 0; i < kValues; ++i) point[i] = counts ? samples[i] : 0;
    point[kValues] = counts ? 1 : 0;
    for (int i = 0; i < kKeys; ++i)
      point[kFirstKey + i] = has_keys ? guide[i] * encoding.scales[i] : NAN;
    return point;
  }

  PIXKERN_PORTABLE static Channels<kValues> decode(const Encoding& encoding,
                                                   Channels<kValues> samples,
                                                   const Channels<kKeys>& guide,
                                                   const Channels<kValues + 1>& sums) {
    const bool counts = is_present(samples, encoding.missing) && is_present(guide);
    const bool changes = (counts || encoding.fills_missing) && sums[kValues] > 0;
    const float factor = reciprocal(sums[kValues]);
    for (int i = 0; i < kValues; ++i) samples[i] = changes ? sums[i] * factor : samples[i];
    return samples;
  }
};

/// A point is its values, and a field in which a back end holds them again as bytes. The sums are
/// of weighted values, and lastly of weights.
template <int kChannels>
struct ByteForm {
  static constexpr PointKind kKind = PointKind::bytes;
  static constexpr int kValues = kChannels;
  static constexpr int kKeys = kChannels;
  static constexpr int kFields = kChannels + 1;

  PIXKERN_PORTABLE static Channels<kValues> decode(const Encoding& /*encoding*/,
                                                   Channels<kValues> samples,
                                                   const Channels<kKeys>& /*guide*/,
                                                   const Channels<kValues + 1>& sums) {
    const float factor = reciprocal(sums[kValues]);
    for (int i = 0; i < kValues; ++i) samples[i] = sums[i] * factor;
    return samples;
  }
};

inline bool has_byte_form(const Bilateral& job) {
  return job.input.type == PixelType::uint8 && !job.is_keyed && !job.may_lack_pixels;
}

/// Calls `use` with the smallest plain or keyed form that holds the job.
template <class Use>
auto with_form(const Bilateral& job, Use use) {
  const int values = job.values();
  const int keys = job.keys();
  const auto of_colour = [&](auto is_l1) {
    constexpr bool kL1 = decltype(is_l1)::value;
    if (!job.is_keyed) return values == 4 ? use(PlainForm<4, kL1>()) : use(PlainForm<3, kL1>());
    if (values == 4 || keys == 4) return use(KeyedForm<4, 4, kL1>());
    return values == 1 ? use(KeyedForm<1, 3, kL1>()) : use(KeyedForm<3, 3, kL1>());
  };
  if (keys > 1 || values == 4)
    return job.is_l1 ? of_colour(std::true_type()) : of_colour(std::false_type());
  if (!job.is_keyed) return use(PlainForm<1>());
  return values == 1 ? use(KeyedForm<1, 1>()) : use(KeyedForm<3, 1>());
}

}  // namespace pixkern
