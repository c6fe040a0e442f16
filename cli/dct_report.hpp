// What `pixkern dct` found, as text or JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <pixkern/pixkern.hpp>

namespace pixkern::cli {

struct BlockReport {
  std::string_view component;
  /// Among the component's blocks.
  int x;
  int y;
  /// In natural order.
  std::vector<Named<jpeg::Block<int>>> tables;
};

struct DctReport {
  double psnr;
  std::int64_t coefficients;
  std::int64_t zeros;
  std::size_t file_bytes;
  double bits_per_pixel;
  std::vector<BlockReport> blocks;
};

std::string text_of(const DctReport& report);
std::string json_of(const DctReport& report);

}  // namespace pixkern::cli
