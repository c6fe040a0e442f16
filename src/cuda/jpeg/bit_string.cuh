// One block's coded bits, in its thread's column, and their way into the bytes of a scan.
#pragma once

#include "cuda/jpeg/symbols.cuh"

namespace pixkern::cuda::jpeg {

/// The longest string, of 23 + 63 * 26 bits, with the ones after it.
inline constexpr int kStringRows = 53;

/// All that later bits need to know of earlier ones: the last 7, and how many there are. From 8 on,
/// only the count's remainder matters.
struct Tail {
  using Word = unsigned;

  __device__ static Word of(unsigned last_bits, unsigned count) {
    return (last_bits & 127) | min(count, 8 | count % 8) << 7;
  }
  __device__ static Word join(Word earlier, Word later) {
    return of(earlier << (later >> 7) | later, (earlier >> 7) + (later >> 7));
  }
  /// The bits that do not yet fill a byte.
  __device__ static int pending(Word tail) { return static_cast<int>(tail >> 7) % 8; }
};

/// What another thread needs to take a string over.
struct StringHandle {
  std::uint16_t bits;
  std::uint8_t last_bits;
  std::uint8_t column;
};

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
  /// `marker` follows them, unless it is 0.
  __device__ OwnBytes(const SymbolSpace& space, StringHandle string, Tail::Word before, int marker)
      : column_(&space.cells[0][string.column]),
        before_(before),
        count_((Tail::pending(before) + string.bits + (marker != 0 ? 7 : 0)) / 8),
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

  template <class Put>
  __device__ void emit(Put put) const {
    for_each_word([&](unsigned word, int bytes) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const auto byte = static_cast<std::uint8_t>(word >> 8 * (3 - i));
        if (i < bytes) put(byte);
        if (i < bytes && byte == 0xFF) put(0);
      }
    });
    if (marker_ == 0) return;
    put(0xFF);
    put(marker_);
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
      use(__funnelshift_r(word, previous, Tail::pending(before_)), left);
      previous = word;
    }
  }

  const unsigned* column_;
  Tail::Word before_;
  int count_;
  int marker_;
};

}  // namespace pixkern::cuda::jpeg
