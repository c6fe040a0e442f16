#pragma once

#include "core/jpeg/jobs.hpp"

namespace pixkern::cpu {

void transform_blocks(const jpeg::BlockTransform& job);
void split_components(const jpeg::Split& job);
void merge_components(const jpeg::Merge& job);
void encode(const jpeg::Encoding& job, const jpeg::FileSink& sink);

}  // namespace pixkern::cpu
