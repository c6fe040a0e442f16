#include "npp_filter.hpp"

#include <cuda_runtime_api.h>
#include <nppi_filtering_functions.h>

#include <stdexcept>
#include <string>

namespace pixkern::bench {
namespace {

Image upload(const std::vector<std::vector<double>>& rows) {
  std::vector<Npp32s> taps;
  for (const auto& row : rows) taps.insert(taps.end(), row.begin(), row.end());
  return {ConstView(taps.data(), PixelType::uint8, {std::ssize(taps), 1, sizeof(Npp32s)}),
          Device::cuda()};
}

}  // namespace

NppFilter::NppFilter(const std::vector<std::vector<double>>& taps, Anchor anchor, double scale)
    : size_{static_cast<int>(taps.front().size()), static_cast<int>(taps.size())},
      anchor_{anchor.x, anchor.y},
      scale_(static_cast<Npp32s>(scale)),
      taps_(upload(taps)) {
  cudaDeviceProp gpu = {};
  if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess) throw std::runtime_error("NPP has no GPU");
  context_.nMultiProcessorCount = gpu.multiProcessorCount;
  context_.nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor;
  context_.nMaxThreadsPerBlock = gpu.maxThreadsPerBlock;
  context_.nSharedMemPerBlock = gpu.sharedMemPerBlock;
  context_.nCudaDevAttrComputeCapabilityMajor = gpu.major;
  context_.nCudaDevAttrComputeCapabilityMinor = gpu.minor;
}

void NppFilter::operator()(const ConstView& input, const View& output) const {
  const Shape& shape = input.shape;
  const auto filter = shape.channels == 1   ? nppiFilterBorder_8u_C1R_Ctx
                      : shape.channels == 3 ? nppiFilterBorder_8u_C3R_Ctx
                                            : nppiFilterBorder_8u_C4R_Ctx;
  const NppiSize size = {static_cast<int>(shape.width), static_cast<int>(shape.height)};
  for (std::int64_t image = 0; image < shape.batch; ++image) {
    const NppStatus status =
        filter(input.row(0, image), static_cast<int>(input.row_stride), size, {0, 0},
               output.row(0, image), static_cast<int>(output.row_stride), size,
               taps_.view().row<Npp32s>(0), size_, anchor_, scale_, NPP_BORDER_REPLICATE, context_);
    if (status != NPP_SUCCESS)
      throw std::runtime_error("NPP failed with " + std::to_string(status));
  }
}

}  // namespace pixkern::bench
