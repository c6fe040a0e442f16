#include "cpu/backend.hpp"

#include <hwy/aligned_allocator.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "core/fail.hpp"
#include "cpu/bilateral.hpp"
#include "cpu/compare.hpp"
#include "cpu/correlate.hpp"
#include "cpu/fourier.hpp"
#include "cpu/jpeg/jpeg.hpp"
#include "cpu/match/match.hpp"
#include "cpu/parallel.hpp"
#include "cpu/row_kernels.hpp"
#include "cpu/tiles.hpp"

namespace pixkern::cpu {
namespace {

/// One core moves only a fraction of what memory can deliver.
void copy_bytes(std::uint8_t* to, const std::uint8_t* from, std::int64_t bytes) {
  constexpr std::int64_t kPieceBytes = 128 << 10;
  constexpr int kMostThreads = 8;
  if (bytes < 4 * kPieceBytes) {
    std::memcpy(to, from, bytes);
    return;
  }
  parallel_for(divide_up(bytes, kPieceBytes), std::min(thread_limit(), kMostThreads),
               [=](std::int64_t piece) {
                 const std::int64_t first = piece * kPieceBytes;
                 std::memcpy(to + first, from + first, std::min(kPieceBytes, bytes - first));
               });
}

class CpuBackend final : public Backend {
 public:
  std::shared_ptr<void> allocate(std::int64_t bytes, const Stream& /*stream*/) const override {
    auto memory = hwy::AllocateAligned<std::uint8_t>(bytes);
    if (!memory) fail<Error::Kind::memory>("cpu: no memory for {} bytes", bytes);
    prefer_huge_pages(memory.get(), bytes);
    return memory;
  }

  void copy(const ConstView& source, const View& destination,
            const Stream& /*stream*/) const override {
    for (std::int64_t image = 0; image < source.shape.batch; ++image) {
      for (std::int64_t y = 0; y < source.shape.height; ++y) {
        copy_bytes(destination.row(y, image), source.row(y, image), source.row_bytes());
      }
    }
  }

  Stream create_stream() const override { return {}; }
  std::shared_ptr<const Lane> borrow_lane(std::int64_t bytes) const override {
    return std::make_shared<Lane>(Lane{{}, allocate(bytes, {}), bytes});
  }
  void synchronize(const Stream& /*stream*/) const override {}

  Cache& cache() const override {
    // Never destroyed: a detached thread may outlast any other order.
    static Cache& cache = *new Cache;
    return cache;
  }

  std::vector<Algorithm> algorithms(const Correlation& job) const override {
    return cpu::algorithms(job);
  }

  bool try_correlate(const Correlation& job, Algorithm algorithm) const override {
    return cpu::try_correlate(job, algorithm);
  }

  bool try_bilateral(const Bilateral& job, Weighing weighing,
                     const Stream& /*stream*/) const override {
    return cpu::try_bilateral(job, weighing);
  }

  bool try_match(const Matching& job, MatchAlgorithm algorithm,
                 const Stream& /*stream*/) const override {
    return cpu::try_match(job, algorithm);
  }

  std::vector<Peaks> find_peaks(const std::vector<Matching>& jobs, const PeakSearch& search,
                                const Stream& /*stream*/) const override {
    return cpu::find_peaks(jobs, search);
  }

  void transform(const Transform& job, const Stream& /*stream*/) const override {
    cpu::transform(job);
  }

  void rearrange(const Rearrangement& job, const Stream& /*stream*/) const override {
    cpu::rearrange(job);
  }

  std::vector<Shift> phase_correlate(const PhaseCorrelation& job,
                                     const Stream& /*stream*/) const override {
    return cpu::phase_correlate(job);
  }

  void compare(const Comparison& job, Errors* totals, const Stream& /*stream*/) const override {
    cpu::compare(job, totals);
  }

  void transform_blocks(const jpeg::BlockTransform& job, const Stream& /*stream*/) const override {
    cpu::transform_blocks(job);
  }

  void split_components(const jpeg::Split& job, const Stream& /*stream*/) const override {
    cpu::split_components(job);
  }

  void merge_components(const jpeg::Merge& job, const Stream& /*stream*/) const override {
    cpu::merge_components(job);
  }

  void encode(const jpeg::Encoding& job, const jpeg::FileSink& sink,
              const Stream& /*stream*/) const override {
    cpu::encode(job, sink);
  }
};

constexpr CpuBackend kBackend;

// A child would wait for ever on a static that another thread was making at the fork.
void finish_statics() {
  row_kernels();
  kBackend.cache();
}
[[maybe_unused]] const int fork_handler = pthread_atfork(finish_statics, nullptr, nullptr);

}  // namespace

const Backend& backend() { return kBackend; }

DeviceInfo device() {
  return {Device::cpu(),
          fmt::format("{}, {} threads", row_kernels().instruction_set, thread_limit()),
          std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE)};
}

}  // namespace pixkern::cpu
