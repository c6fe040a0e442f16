// One block's coded bits, in its thread's column, and their way into the bytes of a scan.
#pragma once

#include "cuda/jpeg/symbols.cuh"

namespace pixkern::cuda::jpeg {

/// The longest string, of 23 + 63 * 26 bits, with the ones after it.
inline constexpr int kStringRows = 53;

/// What another thread needs to take a string over.
struct alignas(4) StringHandle {
  std::uint16_t bits;
  std::uint8_t last_bits;
  std::uint8_t column;
};

/// The last 8 bits before string number `place`. No string that is coded has fewer than 2.
__device__ inline std::uint8_t bits_before(const StringHandle* strings, int place) {
  unsigned bits = 0;
#pragma unroll
  for (int back = 4; back > 0; --back) {
    const StringHandle string = strings[max(place - back, 0)];
    bits = bits << min(string.bits, 8) | string.last_bits;
  }
  return static_cast<std::uint8_t>(bits);
}

/// Words hold their first bit highest.
class BitWriter {
 public:
  __device__ explicit BitWriter(SymbolSpace& space) : space_(space), next_(threadIdx.x) {}

  /// `code` is one of Codes.
  __device__ void put(unsigned code, unsigned value) {
    const unsigned length = code % (1 << kLengthBits);
    recent_ = recent_ << length | (code >> kLengthBits | value);
    unwritten_ += length;
    if (unwritten_ < 32) return;
    unwritten_ -= 32;
    write(static_cast<unsigned>(recent_ >> unwritten_));
  }

  /// Ones follow the string, to fill its last byte if a marker comes next.
  __device__ StringHandle finish() {
    const unsigned bits = next_ / kTileThreads * 32 + unwritten_;
    write(__funnelshift_r(~0U, static_cast<unsigned>(recent_), unwritten_));
    write(~0U);
    return {static_cast<std::uint16_t>(bits), static_cast<std::uint8_t>(recent_),
            static_cast<std::uint8_t>(threadIdx.x)};
  }

 private:
  __device__ void write(unsigned word) {
    reinterpret_cast<unsigned*>(space_.cells)[next_] = word;
    next_ += kTileThreads;
  }

  SymbolSpace& space_;
  unsigned next_;
  unsigned unwritten_ = 0;
  std::uint64_t recent_ = 0;
};

/// The bytes of the scan that end within one block's string.
class OwnBytes {
 public:
  /// The lowest `pending` bits of `before` start the first. `marker` follows them, unless it is 0.
  __device__ OwnBytes(const SymbolSpace& space, StringHandle string, unsigned before, int pending,
                      int marker)
      : column_(&space.cells[0][string.column]),
        before_(before),
        pending_(pending),
        count_((pending + string.bits + (marker != 0 ? 7 : 0)) / 8),
        marker_(marker) {}

  /// With the zero that follows each 0xFF.
  __device__ int stuffed_size() const {
    int size = count_ + (marker_ != 0 ? 2 : 0);
    for_each_word([&](unsigned word, int bytes) {
      const unsigned full = ((word & 0x7F7F7F7F) + 0x01010101) & word & 0x80808080;
      size += __popc(full >> 8 * max(4 - bytes, 0));
    });
    return size;
  }

  /// Writes those that fall within the window, if the first is at `start`.
  __device__ void write(std::uint8_t* window, unsigned window_size, int start) const {
    auto at = static_cast<unsigned>(start);
    const auto put_if = [&](bool is_wanted, int byte) {
      if (is_wanted && at < window_size) window[at] = byte;
      at += is_wanted ? 1 : 0;
    };
    for_each_word([&](unsigned word, int bytes) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int byte = i < bytes ? static_cast<std::uint8_t>(word >> 8 * (3 - i)) : 0;
        put_if(i < bytes, byte);
        put_if(byte == 0xFF, 0);
      }
    });
    put_if(marker_ != 0, 0xFF);
    put_if(marker_ != 0, marker_);
  }

 private:
  /// Calls `use(word, the bytes from its first on)`.
  template <class Use>
  __device__ void for_each_word(Use use) const {
    unsigned previous = before_;
    const unsigned* cell = column_;
#pragma unroll 1
    for (int left = count_; left > 0; left -= 4, cell += kTileThreads) {
      const unsigned word = *cell;
      use(__funnelshift_r(word, previous, pending_), left);
      previous = word;
    }
  }

  const unsigned* column_;
  unsigned before_;
  int pending_;
  int count_;
  int marker_;
};

}  // namespace pixkern::cuda::jpeg
