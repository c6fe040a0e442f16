// Finds host memory for the GPU to write files to, and gives them their headers.
//
// A file's size is known only once it is written. So the first try has room for any photograph, and
// what outgrows that is written again.
#include <algorithm>
#include <exception>
#include <memory>
#include <vector>

#include "core/fail.hpp"
#include "cuda/jpeg/header.hpp"
#include "cuda/jpeg/scan.hpp"
#include "cuda/lanes.hpp"

namespace pixkern::cuda::jpeg {
namespace {

constexpr std::int64_t kMostPictures = 2048;

/// Host memory, and where the GPU writes what is to end up there.
struct Room {
  Room after(std::int64_t bytes) const { return {host + bytes, device + bytes, capacity - bytes}; }

  std::uint8_t* host = nullptr;
  std::uint8_t* device = nullptr;
  std::int64_t capacity = 0;
};

/// Empty unless the buffer is pinned.
Room room_in(const Buffer& buffer) {
  if (buffer.capacity == 0) return {};
  auto* host = static_cast<std::uint8_t*>(buffer.data);
  cudaPointerAttributes first = {};
  cudaPointerAttributes last = {};
  check(cudaPointerGetAttributes(&first, host), "query a buffer");
  check(cudaPointerGetAttributes(&last, host + buffer.capacity - 1), "query a buffer");
  if (first.type == cudaMemoryTypeDevice)
    fail("encode: the buffer is on a GPU; use host memory, pinned for speed");
  if (first.type != cudaMemoryTypeHost || last.type != cudaMemoryTypeHost) return {};
  return {host, static_cast<std::uint8_t*>(first.devicePointer),
          static_cast<std::int64_t>(buffer.capacity)};
}

/// Keeps an exception from giving back memory that queued kernels will write to.
struct WaitOnFailure {
  ~WaitOnFailure() {
    if (std::uncaught_exceptions() > 0) cudaStreamSynchronize(native(stream));
  }

  const Stream& stream;
};

/// Pictures that are encoded together.
class Round {
 public:
  Round(const Gpu& gpu, LanePool& lanes, Encoding job, const Stream& stream)
      : gpu_(gpu),
        lanes_(lanes),
        stream_(stream),
        job_(std::move(job)),
        count_(job_.pictures.count()),
        report_(lanes.borrow(count_ * std::int64_t{sizeof(HuffmanTables) + sizeof(std::int64_t)})),
        tables_(static_cast<HuffmanTables*>(report_->staging.get())),
        ends_(reinterpret_cast<std::int64_t*>(tables_ + count_)) {
    if (!job_.optimize) return;
    fitted_ = gpu.allocate(count_ * std::int64_t{sizeof(FittedCodes)}, stream);
    count_symbols(gpu, job_, fitted(), stream);
    fit_codes(gpu, count_, fitted(), tables_, stream);
  }

  std::int64_t bytes() const { return ends_[count_ - 1]; }

  /// Says whether the files fit.
  bool write_to(const Room& room) {
    header_ = header_of(job_, quality_of(0), job_.optimize ? HuffmanTables() : kStandardHuffman);
    write_scans(gpu_, job_, fitted(),
                {room.device, room.capacity, static_cast<int>(header_.size()), ends_}, stream_);
    check(cudaStreamSynchronize(native(stream_)), "encode");
    files_ = room.host;
    return bytes() <= room.capacity;
  }

  bool write_to_own_memory(std::int64_t capacity) {
    staging_.reset();
    staging_ = lanes_.borrow(capacity);
    auto* host = static_cast<std::uint8_t*>(staging_->staging.get());
    if (capacity <= Lane::kMaxPinnedBytes) return write_to({host, host, staging_->bytes});
    const auto scratch = gpu_.allocate(capacity, stream_);
    if (!write_to({host, static_cast<std::uint8_t*>(scratch.get()), capacity})) return false;
    check(cudaMemcpyAsync(host, scratch.get(), bytes(), cudaMemcpyDefault, native(stream_)),
          "copy");
    check(cudaStreamSynchronize(native(stream_)), "copy");
    return true;
  }

  void deliver(const FileSink& sink) {
    for (std::int64_t picture = 0, start = 0; picture < count_; start = ends_[picture++]) {
      if (job_.optimize || (picture > 0 && quality_of(picture) != quality_of(picture - 1))) {
        header_ = header_of(job_, quality_of(picture),
                            job_.optimize ? tables_[picture] : kStandardHuffman);
      }
      std::ranges::copy(header_, files_ + start);
      sink(files_ + start, ends_[picture] - start);
    }
  }

 private:
  FittedCodes* fitted() const { return static_cast<FittedCodes*>(fitted_.get()); }
  int quality_of(std::int64_t picture) const {
    return job_.pictures.quantisation.quality_of(picture);
  }

  const Gpu& gpu_;
  LanePool& lanes_;
  const Stream& stream_;
  Encoding job_;
  std::int64_t count_;
  /// It holds the next two.
  std::shared_ptr<const Lane> report_;
  HuffmanTables* tables_;
  std::int64_t* ends_;
  std::shared_ptr<void> fitted_;
  std::shared_ptr<const Lane> staging_;
  std::vector<std::uint8_t> header_;
  std::uint8_t* files_ = nullptr;
  WaitOnFailure guard_{stream_};
};

}  // namespace

void encode(const Gpu& gpu, LanePool& lanes, const Encoding& job, const FileSink& sink,
            const Stream& stream) {
  if (is_capturing(stream))
    fail("encode: it waits for its files, which a CUDA graph cannot; call it outside the capture");
  const std::int64_t pictures = job.pictures.count();
  // Two bits a sample, and a header.
  const std::int64_t ample = job.pictures.view.shape.samples() / pictures / 4 + 1024;
  Room pinned = room_in(job.destination);
  for (std::int64_t first = 0, count = 0; first < pictures; first += count) {
    const std::int64_t fitting = pinned.capacity > 0 ? pictures : Lane::kMaxPinnedBytes / ample;
    count = std::clamp<std::int64_t>(fitting, 1, std::min(kMostPictures, pictures - first));
    Round round(gpu, lanes,
                {job.pictures.some(first, count), job.optimize, job.restart_interval, {}}, stream);
    bool fits = pinned.capacity > 0
                    ? round.write_to(pinned)
                    : round.write_to_own_memory(std::min(2 * ample * count, Lane::kMaxPinnedBytes));
    pinned = fits && pinned.capacity > 0 ? pinned.after(round.bytes()) : Room();
    // Once is enough, unless the pixels are changing meanwhile.
    while (!fits) fits = round.write_to_own_memory(round.bytes());
    round.deliver(sink);
  }
}

}  // namespace pixkern::cuda::jpeg
