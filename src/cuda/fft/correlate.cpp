// Correlation by FFT: finds the kernel's spectrum, and queues the steps.
#include "cuda/fft/steps.hpp"
#include "cuda/kernels.hpp"
#include "cuda/resident.hpp"
#include "cuda/upload.hpp"

namespace pixkern::cuda {

void correlate_by_fft(const Gpu& gpu, const Correlation& job) {
  const FftTiling tiling = fft::choose_tiles(job, gpu.shared_bytes_per_block).tiling;
  const Guard guard(job);
  fft::Work work = {gpu, job, tiling, nullptr, nullptr, nullptr};
  const std::int64_t spectrum_bytes = tiling.pieces() * work.piece_bytes();
  const Lease operands(gpu, spectrum_key(job, tiling), job.stream, [&](const auto& allocate) {
    const auto taps = guard.may_spoil ? fft::repair_taps(job) : std::vector<std::uint8_t>();
    std::uint8_t* memory = allocate(spectrum_bytes + upload_room(taps.size()));
    work.spectrum = memory;
    fft::make_spectrum(work);
    upload_to(memory + spectrum_bytes, taps.data(), taps.size(), gpu, job.stream);
  });
  work.spectrum = operands.memory();

  std::shared_ptr<void> findings;
  if (guard.needs_survey) {
    findings = gpu.allocate(
        tiling.count * std::int64_t{sizeof(Survey)} + fft::count_patches(job.output.shape),
        job.stream);
    work.surveys = static_cast<Survey*>(findings.get());
    work.damage = reinterpret_cast<std::uint8_t*>(work.surveys + tiling.count);
  }
  tiling.x.length == fft::Fused::kSide ? fft::correlate_fused(work)
                                       : fft::correlate_in_passes(work);
  if (!guard.may_spoil) return;
  fft::inspect(work);
  fft::repair(work, operands.memory() + spectrum_bytes);
}

}  // namespace pixkern::cuda
