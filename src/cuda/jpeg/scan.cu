// From pixels to the finished bytes of a scan, in one kernel. Nothing in between touches memory.
//
// Each thread of a tile codes its block into a string of bits. The threads then take the strings in
// the scan's order. One prefix sum over the grid tells each how its bits fall into bytes, and so
// how many bytes it has once they are stuffed; a second tells where they go. The tile gathers them
// in shared memory, and writes them straight to the host, while later tiles are still at work.
// Instructions limit it, and for large files the bus.
#include "cuda/jpeg/scan.hpp"

#include "cuda/jpeg/bit_string.cuh"
#include "cuda/jpeg/chained_sum.cuh"

namespace pixkern::cuda::jpeg {
namespace {

constexpr int kTilesPerMultiprocessor = 4;
constexpr int kFirstRestartMarker = 0xD0;
constexpr int kEndOfImage = 0xD9;

constexpr Codes standard_codes() {
  Codes codes = {};
  for (int i = 0; i < kHuffmanTables; ++i)
    assign_codes(kStandardHuffman.tables[i], codes.tables[i]);
  return codes;
}

__device__ constexpr Codes kStandardCodes = standard_codes();

struct Writing {
  Frame frame;
  Intervals intervals;
  const FittedCodes* fitted;
  Shelf shelf;
  Link::Word* bit_board;
  Link::Word* byte_board;
};

struct WritingSpace {
  SymbolSpace symbols;
  Codes codes;
  // These four are in the scan's order.
  StringHandle strings[kTileThreads];
  /// What follows the string, or 0.
  std::uint8_t markers[kTileThreads];
  /// The place of its interval's first string, or 0 if that is in an earlier tile.
  std::uint8_t interval_starts[kTileThreads];
  /// The bits before it in the tile, modulo 8.
  std::uint8_t phases[kTileThreads];
  BlockSum<kTileWarps> bits;
  BlockSum<kTileWarps> bytes;
  /// What the look back has found.
  Link::Word earlier;
};

__device__ void load_codes(const Codes& from, Codes& to) {
  prepare<sizeof(Codes) / sizeof(uint4)>(
      [&](int i) { reinterpret_cast<uint4*>(&to)[i] = reinterpret_cast<const uint4*>(&from)[i]; });
}

/// What follows an MCU, or 0.
__device__ int marker_after(int mcu, const Writing& job) {
  if (mcu + 1 == job.frame.mcus.count) return kEndOfImage;
  if (job.intervals.place_of(mcu + 1) > 0) return 0;
  return kFirstRestartMarker + job.intervals.number_of(mcu) % 8;
}

/// Codes this thread's block, and leaves the string at its place in the scan's order.
__device__ __forceinline__ void code_block(const Writing& job, const Role& role,
                                           WritingSpace& space) {
  const Sampling sampling = job.frame.sampling;
  const BlockSymbols symbols(job.frame, role, job.intervals, space.symbols);
  BitWriter writer(space.symbols);
  const auto* codes = space.codes.tables + 2 * role.table();
  if (symbols.is_coded()) {
    symbols.for_each(
        [&](int table, int symbol, unsigned value) { writer.put(codes[table][symbol], value); });
  }
  const int in_mcu = role.component == 0 ? role.part : sampling.luma_blocks() + role.component - 1;
  const int place = role.own_mcu * sampling.mcu_blocks() + in_mcu;
  space.strings[place] = writer.finish();
  const bool ends_mcu = symbols.is_coded() && in_mcu == sampling.mcu_blocks() - 1;
  space.markers[place] = ends_mcu ? marker_after(role.mcu, job) : 0;
  const int first_mcu = role.own_mcu - job.intervals.place_of(max(role.mcu, 0));
  space.interval_starts[place] = max(first_mcu, 0) * sampling.mcu_blocks();
}

/// Takes up the string at this thread's place. The whole tile calls this.
__device__ __forceinline__ OwnBytes align_string(const Writing& job, WritingSpace& space) {
  const auto place = static_cast<int>(threadIdx.x);
  const StringHandle string = space.strings[place];
  const auto [before, total] = space.bits.add(string.bits);
  space.phases[place] = before % 8;
  __syncthreads();
  if (warp_index() == 0) {
    const int last_start = space.interval_starts[kTileThreads - 1];
    const Link earlier =
        look_back(job.bit_board, {(total - space.phases[last_start]) % 8, last_start > 0,
                                  bits_before(space.strings, kTileThreads)});
    // The first MCU, which is not coded, stands for the tiles before.
    if (place == 0) {
      space.strings[job.frame.sampling.mcu_blocks() - 1] = {8, earlier.note, 0};
      space.earlier = earlier.sum;
    }
  }
  __syncthreads();
  const int start = space.interval_starts[place];
  const unsigned pending = start > 0 ? before - space.phases[start] : before + space.earlier;
  return {space.symbols, string, bits_before(space.strings, place), static_cast<int>(pending % 8),
          space.markers[place]};
}

/// Sends the tile's `total` bytes, of which this thread's start at `own`, a window at a time.
__device__ __forceinline__ void send(const OwnBytes& bytes, int own, int size, int total,
                                     std::uint8_t* to, SymbolSpace& space) {
  constexpr int kWindowBytes = 8192;
  static_assert(kStringRows * sizeof space.cells[0] + kWindowBytes < sizeof space.cells);
  unsigned* window = space.cells[kStringRows];
  for (int first = 0; first < total; first += kWindowBytes) {
    if (first > 0) __syncthreads();
    if (own + size > first && own < first + kWindowBytes)
      bytes.write(reinterpret_cast<std::uint8_t*>(window), kWindowBytes, own - first);
    __syncthreads();
    store_bytes(to + first, window, min(kWindowBytes, total - first),
                {static_cast<int>(threadIdx.x), kTileThreads});
  }
}

__global__ void __launch_bounds__(kTileThreads, kTilesPerMultiprocessor)
    write_tiles(const __grid_constant__ Writing job) {
  WritingSpace& space = *shared_memory<WritingSpace>();
  const Role role = job.frame.role();
  const FittedCodes* fitted = job.fitted == nullptr ? nullptr : job.fitted + role.picture;
  follow_previous_kernel();
  load_codes(fitted == nullptr ? kStandardCodes : fitted->codes, space.codes);
  code_block(job, role, space);
  __syncthreads();

  const OwnBytes bytes = align_string(job, space);
  const int size = bytes.stuffed_size();
  const auto [own, total] = space.bytes.add(size);
  const bool is_first = role.mcu < role.own_mcu;
  const int header =
      is_first ? job.shelf.header_bytes + (fitted == nullptr ? 0 : fitted->symbols) : 0;
  if (warp_index() == 0) {
    const Link earlier = look_back(job.byte_board, {header + total, false, 0});
    if (threadIdx.x == 0) space.earlier = earlier.sum;
  }
  __syncthreads();

  const auto start = static_cast<std::int64_t>(space.earlier) + header;
  if (space.markers[threadIdx.x] == kEndOfImage) job.shelf.ends[role.picture] = start + total;
  if (start + total > job.shelf.capacity) return;
  send(bytes, static_cast<int>(own), size, static_cast<int>(total), job.shelf.bytes + start,
       space.symbols);
}

struct Zeroing {
  unsigned* words;
  std::int64_t count;
};

/// Unlike cudaMemsetAsync, it lets the next kernel start early.
__global__ void zero_words(const Zeroing job) {
  follow_previous_kernel();
  const std::int64_t index = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < job.count) job.words[index] = 0;
}

struct Counting {
  Frame frame;
  Intervals intervals;
  FittedCodes* fitted;
};

struct CountingSpace {
  SymbolSpace symbols;
  unsigned counts[kHuffmanTables * kSymbols];
};

/// Transforming twice costs less than keeping the coefficients in memory would.
__global__ void __launch_bounds__(kTileThreads, kTilesPerMultiprocessor)
    count_tiles(const __grid_constant__ Counting job) {
  CountingSpace& space = *shared_memory<CountingSpace>();
  const Role role = job.frame.role();
  for (unsigned i = threadIdx.x; i < kHuffmanTables * kSymbols; i += kTileThreads)
    space.counts[i] = 0;
  follow_previous_kernel();
  const BlockSymbols symbols(job.frame, role, job.intervals, space.symbols);
  if (symbols.is_coded()) {
    symbols.for_each([&](int table, int symbol, unsigned /*value*/) {
      atomicAdd(&space.counts[(2 * role.table() + table) * kSymbols + symbol], 1);
    });
  }
  __syncthreads();
  auto& totals = job.fitted[role.picture].counts.tables;
  for (unsigned i = threadIdx.x; i < kHuffmanTables * kSymbols; i += kTileThreads) {
    if (space.counts[i] != 0)
      atomicAdd(&totals[i / kSymbols][i % kSymbols], SymbolCount{space.counts[i]});
  }
}

void zero(void* memory, std::int64_t bytes, const Gpu& gpu, const Stream& stream) {
  constexpr std::int64_t kThreads = 512;
  launch(zero_words, {grid_size(divide_up(bytes / 4, kThreads)), kThreads, 0}, gpu, stream,
         {static_cast<unsigned*>(memory), bytes / 4});
}

}  // namespace

void count_symbols(const Gpu& gpu, const Encoding& job, FittedCodes* fitted, const Stream& stream) {
  Counting counting = {{job.pictures, 1}, Intervals(job.restart_interval), fitted};
  const auto scratch =
      stage(counting.frame.qualities, job.pictures.quantisation.qualities, gpu, stream);
  zero(fitted, job.pictures.count() * std::int64_t{sizeof *fitted}, gpu, stream);
  launch(count_tiles, {counting.frame.tiles.count, kTileThreads, sizeof(CountingSpace)}, gpu,
         stream, counting);
}

void write_scans(const Gpu& gpu, const Encoding& job, const FittedCodes* fitted, const Shelf& shelf,
                 const Stream& stream) {
  Frame frame(job.pictures, 1);
  const auto scratch = stage(frame.qualities, job.pictures.quantisation.qualities, gpu, stream);
  const int tiles = frame.tiles.count;
  const std::int64_t bytes = tiles * std::int64_t{2 * sizeof(Link::Word)};
  const auto memory = gpu.allocate(bytes, stream);
  auto* boards = static_cast<Link::Word*>(memory.get());
  zero(boards, bytes, gpu, stream);
  launch(write_tiles, {tiles, kTileThreads, sizeof(WritingSpace)}, gpu, stream,
         {frame, Intervals(job.restart_interval), fitted, shelf, boards, boards + tiles});
}

}  // namespace pixkern::cuda::jpeg
