// Brings the template to the GPU, queues an algorithm, and collects a search's peaks.
#include "cuda/match/match.hpp"

#include <algorithm>

#include "cuda/match/choice.hpp"
#include "cuda/match/steps.hpp"
#include "cuda/upload.hpp"

namespace pixkern::cuda::match {
namespace {

/// Points a view that is on the host at a copy on the GPU, which the caller holds.
std::shared_ptr<void> bring(ConstView& view, const Gpu& gpu, const Stream& stream) {
  if (view.device != Device::cpu()) return nullptr;
  const Image packed(view, Device::cpu());
  std::shared_ptr<void> copy = upload(packed.view().data, view.format().bytes(), gpu, stream);
  view = {copy.get(), view.type, view.shape, Device::cuda(gpu.index)};
  return copy;
}

bool try_score(const Work& work, MatchAlgorithm algorithm) {
  if (algorithm == MatchAlgorithm::packed) return score_packed(work);
  const Summarised pattern(work);
  algorithm == MatchAlgorithm::fft ? score_by_fft(work, pattern) : score_directly(work, pattern);
  if (work.leads.bounds != nullptr) find_leads(work, pattern);
  return true;
}

bool try_score(const Gpu& gpu, Matching job, MatchAlgorithm algorithm, const Stream& stream,
               Leads leads) {
  const auto pattern = bring(job.pattern, gpu, stream);
  const auto mask = job.mask ? bring(*job.mask, gpu, stream) : nullptr;
  const auto takes_job = [&](MatchAlgorithm one) {
    return try_score({gpu, job, stream, leads}, one);
  };
  if (algorithm != MatchAlgorithm::automatic) return takes_job(algorithm);
  return std::ranges::any_of(rank_algorithms(job, gpu.abilities()), takes_job);
}

/// Its memory goes back to the pool at once, for the next job.
void queue_search(const Gpu& gpu, Matching job, const PeakSearch& search, const Stream& stream,
                  PeakList* lists) {
  const Shape& shape = job.output.shape;
  constexpr std::int64_t kSectorScores = 8;
  const std::int64_t pitch = round_up(shape.width, kSectorScores);
  const std::int64_t scores = shape.batch * shape.height * pitch;
  const std::int64_t candidates = shape.batch * most_peaks(shape);
  const std::int64_t patches = shape.batch * divide_up<std::int64_t>(shape.width, kPatchColumns) *
                               divide_up<std::int64_t>(shape.height, kPatchRows);
  const auto memory = gpu.allocate(
      4 * (scores + patches) + 8 * candidates + shape.batch * std::int64_t{sizeof(SearchState)},
      stream);
  auto* map = static_cast<float*>(memory.get());
  auto* keys = reinterpret_cast<std::uint64_t*>(map + scores);
  auto* states = reinterpret_cast<SearchState*>(keys + candidates);
  const Leads leads = {states, reinterpret_cast<unsigned*>(states + shape.batch)};
  job.output = {map, PixelType::float32, shape, job.input.device, 4 * pitch};
  try_score(gpu, job, MatchAlgorithm::automatic, stream, leads);
  pick_peaks({gpu, job, stream, leads}, search, keys, lists);
}

}  // namespace

bool try_match(const Gpu& gpu, const Matching& job, MatchAlgorithm algorithm,
               const Stream& stream) {
  return try_score(gpu, job, algorithm, stream, {});
}

std::vector<Peaks> find_peaks(const Gpu& gpu, LanePool& lanes, const std::vector<Matching>& jobs,
                              const PeakSearch& search, const Stream& stream) {
  std::int64_t most = 0;
  std::int64_t count = 0;
  for (const Matching& job : jobs) {
    most = std::max(most, most_peaks(job.output.shape));
    count += job.output.shape.batch;
  }
  const PeakSearch bounded = {static_cast<int>(std::min<std::int64_t>(search.wanted, most)),
                              search.least_merit};
  const std::int64_t stride = 1 + std::int64_t{bounded.wanted};
  const std::int64_t bytes = count * stride * std::int64_t{sizeof(Peak)};
  // The GPU writes its few results straight to the host, which spares a copy's latency.
  const std::shared_ptr<const Lane> lane = lanes.borrow(bytes);
  const auto far = bytes > Lane::kMaxPinnedBytes ? gpu.allocate(bytes, stream) : nullptr;
  try {
    auto* lists = static_cast<PeakList*>(far ? far.get() : lane->staging.get());
    for (const Matching& job : jobs) {
      queue_search(gpu, job, bounded, stream, lists);
      lists += job.output.shape.batch * stride;
    }
  } catch (...) {
    cudaStreamSynchronize(native(stream));  // Lest earlier jobs write to the lane's next user.
    throw;
  }
  if (far) {
    check(cudaMemcpyAsync(lane->staging.get(), far.get(), bytes, cudaMemcpyDefault, native(stream)),
          "copy");
  }
  check(cudaStreamSynchronize(native(stream)), "finish the queued work");

  std::vector<Peaks> all(count);
  const auto* list = static_cast<const PeakList*>(lane->staging.get());
  for (Peaks& peaks : all) {
    const auto* first = reinterpret_cast<const Peak*>(list + 1);
    const auto& [found, is_defined, is_complete] = list->state;
    peaks = {{first, first + found}, is_complete, is_defined};
    list += stride;
  }
  return all;
}

}  // namespace pixkern::cuda::match
