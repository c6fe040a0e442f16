#include "cuda/backend.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "core/fail.hpp"
#include "core/view.hpp"
#include "cuda/choice.hpp"
#include "cuda/fourier.hpp"
#include "cuda/gpu.hpp"
#include "cuda/jpeg/jpeg.hpp"
#include "cuda/kernels.hpp"
#include "cuda/lanes.hpp"
#include "cuda/match/match.hpp"

namespace pixkern::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int index) : gpu_(index), lanes_(index) {}

  std::shared_ptr<void> allocate(std::int64_t bytes, const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    return gpu_.allocate(bytes, stream);
  }

  void copy(const ConstView& source, const View& destination, const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    if (is_packed(source) && is_packed(destination)) {
      check(cudaMemcpyAsync(destination.data, source.data, source.image_stride * source.shape.batch,
                            cudaMemcpyDefault, native(stream)),
            "copy");
    } else {
      for (std::int64_t image = 0; image < source.shape.batch; ++image) {
        check(cudaMemcpy2DAsync(destination.row(0, image), destination.row_stride,
                                source.row(0, image), source.row_stride, source.row_bytes(),
                                source.shape.height, cudaMemcpyDefault, native(stream)),
              "copy");
      }
    }
    if (destination.device == Device::cpu()) synchronize(stream);
  }

  // A blocking stream, so that work on the default stream, such as an upload, is ordered with it.
  Stream create_stream() const override {
    return cuda::create_stream(gpu_.index, cudaStreamDefault);
  }

  std::shared_ptr<const Lane> borrow_lane(std::int64_t bytes) const override {
    return lanes_.borrow(bytes);
  }

  void synchronize(const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    check(cudaStreamSynchronize(native(stream)), "finish the queued work");
  }

  Cache& cache() const override { return gpu_.cache; }

  std::vector<Algorithm> algorithms(const Correlation& job) const override {
    return rank_algorithms(job, gpu_.abilities());
  }

  bool try_correlate(const Correlation& job, Algorithm algorithm) const override {
    const CurrentDevice current(gpu_.index);
    if (algorithm == Algorithm::packed_dense) return correlate_banded(gpu_, job);
    if (algorithm == Algorithm::packed_separable) return correlate_banded_separable(gpu_, job);
    if (algorithm == Algorithm::box) return correlate_box(gpu_, job);
    if (job.taps.sets > 1 && algorithm != Algorithm::separable) {
      for (int image = 0; image < job.taps.sets; ++image) {
        job.with_image(image, [this](const Correlation& one) { correlate(one); });
      }
      return true;
    }
    if (algorithm == Algorithm::fft) {
      correlate_by_fft(gpu_, job);
      return true;
    }
    return correlate_tiled(gpu_, job, algorithm);
  }

  bool try_bilateral(const Bilateral& job, Weighing weighing, const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    if (weighing == Weighing::paired) return bilateral_paired(gpu_, job, stream);
    return weighing != Weighing::looked_up && bilateral_gathered(gpu_, job, weighing, stream);
  }

  bool try_match(const Matching& job, MatchAlgorithm algorithm,
                 const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    return match::try_match(gpu_, job, algorithm, stream);
  }

  std::vector<Peaks> find_peaks(const std::vector<Matching>& jobs, const PeakSearch& search,
                                const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    return match::find_peaks(gpu_, lanes_, jobs, search, stream);
  }

  void transform(const Transform& job, const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    cuda::transform(gpu_, job, stream);
  }

  void rearrange(const Rearrangement& job, const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    cuda::rearrange(gpu_, job, stream);
  }

  std::vector<Shift> phase_correlate(const PhaseCorrelation& job,
                                     const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    return cuda::phase_correlate(gpu_, job, stream);
  }

  void compare(const Comparison& job, Errors* totals, const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    cuda::compare(gpu_, job, totals, stream);
  }

  void transform_blocks(const jpeg::BlockTransform& job, const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    jpeg::transform_blocks(gpu_, job, stream);
  }

  void split_components(const jpeg::Split& job, const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    jpeg::split_components(gpu_, job, stream);
  }

  void merge_components(const jpeg::Merge& job, const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    jpeg::merge_components(gpu_, job, stream);
  }

  void encode(const jpeg::Encoding& job, const jpeg::FileSink& sink,
              const Stream& stream) const override {
    const CurrentDevice current(gpu_.index);
    jpeg::encode(gpu_, lanes_, job, sink, stream);
  }

 private:
  Gpu gpu_;
  mutable LanePool lanes_;
};

void check_present(int index) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && index >= 0 && index < count) return;
  std::string cause = status == cudaSuccess
                          ? fmt::format("the GPUs are numbered 0 to {}", count - 1)
                          : cudaGetErrorString(status);
  if (status == cudaErrorInsufficientDriver) {
    cause = fmt::format("found no NVIDIA driver for CUDA {}", CUDART_VERSION / 1000);
  }
  fail<Error::Kind::device>("cuda:{} is not available: {}; use the cpu device, or list the devices",
                            index, cause);
}

std::atomic<bool> has_started = false;
// CUDA does not survive a fork, and a child may have inherited the lock below.
bool is_lost_to_fork = false;
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { is_lost_to_fork = has_started; });

std::mutex mutex;

/// Under that lock.
std::map<int, CudaBackend>& started_backends() {
  // Never destroyed: a static Image or a detached thread may outlast any other order.
  static auto& backends = *new std::map<int, CudaBackend>;
  return backends;
}

}  // namespace

const Backend& backend(int index) {
  if (is_lost_to_fork) {
    fail<Error::Kind::device>(
        "cuda:{} is not available: this process was forked from one that had used CUDA; use the "
        "cpu device, or spawn the process",
        index);
  }
  if (!has_started) has_started = true;
  const std::scoped_lock lock(mutex);
  auto& backends = started_backends();
  if (!backends.contains(index)) check_present(index);
  return backends.try_emplace(index, index).first->second;
}

std::vector<const Backend*> backends_in_use() {
  if (!has_started || is_lost_to_fork) return {};
  const std::scoped_lock lock(mutex);
  std::vector<const Backend*> all;
  for (const auto& [index, started] : started_backends()) all.push_back(&started);
  return all;
}

std::vector<DeviceInfo> devices() {
  if (is_lost_to_fork) return {};
  has_started = true;
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return {};
  std::vector<DeviceInfo> all;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp gpu = {};
    check(cudaGetDeviceProperties(&gpu, index), "query the GPU");
    if (10 * gpu.major + gpu.minor < oldest_architecture()) continue;
    all.push_back({Device::cuda(index),
                   fmt::format("{}, compute capability {}.{}", gpu.name, gpu.major, gpu.minor),
                   static_cast<std::int64_t>(gpu.totalGlobalMem)});
  }
  return all;
}

}  // namespace pixkern::cuda
