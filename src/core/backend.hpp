// All that the library asks of a device.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <vector>

#include <pixkern/device.hpp>
#include <pixkern/fourier.hpp>
#include <pixkern/image.hpp>

#include "core/bilateral.hpp"
#include "core/cache.hpp"
#include "core/correlation.hpp"
#include "core/difference.hpp"
#include "core/jpeg/jobs.hpp"
#include "core/matching.hpp"
#include "core/peaks.hpp"
#include "core/rearrangement.hpp"
#include "core/transform.hpp"

namespace pixkern {

/// A stream of its own, with host memory that the device copies quickly.
struct Lane {
  /// By a back end, between calls.
  static constexpr int kMaxKept = 16;
  /// Staging memory up to here is pinned, and kernels can write to it.
  static constexpr std::int64_t kMaxPinnedBytes = 16 << 20;

  Stream stream = {};
  std::shared_ptr<void> staging = nullptr;
  std::int64_t bytes = 0;
};

/// One device. Arguments arrive checked, and any thread may call.
class Backend {
 public:
  /// Memory that is valid, and later freed, in the order of `stream`.
  virtual std::shared_ptr<void> allocate(std::int64_t bytes, const Stream& stream) const = 0;
  /// One view is on this device; the other is on this device too, or on the host.
  virtual void copy(const ConstView& source, const View& destination,
                    const Stream& stream) const = 0;

  virtual Stream create_stream() const = 0;
  /// With at least `bytes` of staging memory.
  virtual std::shared_ptr<const Lane> borrow_lane(std::int64_t bytes) const = 0;
  virtual void synchronize(const Stream& stream) const = 0;
  virtual Cache& cache() const = 0;

  /// The algorithms worth trying, fastest first. At least one will do the job.
  virtual std::vector<Algorithm> algorithms(const Correlation& job) const = 0;
  /// Returns false, having done nothing, if planning shows the job to be beyond the algorithm.
  [[nodiscard]] virtual bool try_correlate(const Correlation& job, Algorithm algorithm) const = 0;

  /// Runs the fastest algorithm that can do the job, and says which that was.
  Algorithm correlate(const Correlation& job) const {
    for (const Algorithm algorithm : algorithms(job)) {
      if (try_correlate(job, algorithm)) return algorithm;
    }
    throw std::logic_error("pixkern: no algorithm took a job");
  }

  /// Returns false, having done nothing, if the job is beyond that way of weighing.
  [[nodiscard]] virtual bool try_bilateral(const Bilateral& job, Weighing weighing,
                                           const Stream& stream) const = 0;

  void bilateral(const Bilateral& job, const Stream& stream) const {
    for (const Weighing weighing : kWeighings) {
      if (try_bilateral(job, weighing, stream)) return;
    }
    throw std::logic_error("pixkern: no weighing took a job");
  }

  /// Returns false, having done nothing, if the job is beyond the algorithm.
  [[nodiscard]] virtual bool try_match(const Matching& job, MatchAlgorithm algorithm,
                                       const Stream& stream) const = 0;

  void match(const Matching& job, const Stream& stream) const {
    if (!try_match(job, MatchAlgorithm::automatic, stream))
      throw std::logic_error("pixkern: no algorithm took a template");
  }

  /// For each job in turn, those of each picture. Waits for the stream.
  virtual std::vector<Peaks> find_peaks(const std::vector<Matching>& jobs, const PeakSearch& search,
                                        const Stream& stream) const = 0;

  virtual void transform(const Transform& job, const Stream& stream) const = 0;
  virtual void rearrange(const Rearrangement& job, const Stream& stream) const = 0;
  /// Waits for the stream.
  virtual std::vector<Shift> phase_correlate(const PhaseCorrelation& job,
                                             const Stream& stream) const = 0;
  /// Writes each image's errors to a lane's staging memory.
  virtual void compare(const Comparison& job, Errors* totals, const Stream& stream) const = 0;

  virtual void transform_blocks(const jpeg::BlockTransform& job, const Stream& stream) const = 0;
  virtual void split_components(const jpeg::Split& job, const Stream& stream) const = 0;
  virtual void merge_components(const jpeg::Merge& job, const Stream& stream) const = 0;
  /// Waits for the stream.
  virtual void encode(const jpeg::Encoding& job, const jpeg::FileSink& sink,
                      const Stream& stream) const = 0;

 protected:
  // Trivial, so that a back end outlasts any thread that is still working at exit.
  ~Backend() = default;
};

/// Throws, with the cause, if the device is absent. Defined above the back ends, in
/// ops/devices.cpp.
const Backend& backend_for(Device device);

}  // namespace pixkern
