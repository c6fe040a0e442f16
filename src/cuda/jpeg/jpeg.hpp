// The job's GPU is current.
#pragma once

#include "core/jpeg/jobs.hpp"
#include "cuda/gpu.hpp"

namespace pixkern::cuda {
class LanePool;
}  // namespace pixkern::cuda

namespace pixkern::cuda::jpeg {

using namespace pixkern::jpeg;

void transform_blocks(const Gpu& gpu, const BlockTransform& job, const Stream& stream);
void split_components(const Gpu& gpu, const Split& job, const Stream& stream);
void merge_components(const Gpu& gpu, const Merge& job, const Stream& stream);
void encode(const Gpu& gpu, LanePool& lanes, const Encoding& job, const FileSink& sink,
            const Stream& stream);

}  // namespace pixkern::cuda::jpeg
