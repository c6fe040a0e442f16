#include "cuda/jpeg/header.hpp"

#include <algorithm>
#include <initializer_list>

namespace pixkern::cuda::jpeg {
namespace {

enum class Marker {
  baseline_frame = 0xC0,
  huffman_table = 0xC4,
  scan = 0xDA,
  quantisation_table = 0xDB,
  restart_interval = 0xDD,
  jfif = 0xE0
};

class Segments {
 public:
  Segments() {
    bytes_.reserve(1024);
    add({0xFF, 0xD8});
  }

  /// `fill` adds what the segment holds.
  void segment(Marker marker, auto fill) {
    add({0xFF, static_cast<int>(marker), 0, 0});
    const std::size_t start = bytes_.size() - 2;
    fill();
    bytes_[start] = (bytes_.size() - start) >> 8;
    bytes_[start + 1] = bytes_.size() - start;
  }

  void add(std::initializer_list<int> values) {
    bytes_.insert(bytes_.end(), values.begin(), values.end());
  }
  void add(const std::uint8_t* values, int count) {
    bytes_.insert(bytes_.end(), values, values + count);
  }
  void add_pair(int value) { add({value >> 8, value & 0xFF}); }

  std::vector<std::uint8_t> take() { return std::move(bytes_); }

 private:
  std::vector<std::uint8_t> bytes_;
};

}  // namespace

std::vector<std::uint8_t> header_of(const Encoding& job, int quality,
                                    const HuffmanTables& huffman) {
  const Pictures& pictures = job.pictures;
  const auto [components, across, down] = pictures.sampling;
  const int tables = std::min(components, 2);
  Segments out;
  // Version 1.01, square pixels and no thumbnail.
  out.segment(Marker::jfif, [&] { out.add({'J', 'F', 'I', 'F', 0, 1, 1, 0, 0, 1, 0, 1, 0, 0}); });
  for (int table = 0; table < tables; ++table) {
    Block<std::uint8_t> steps = {};
    for (int i = 0; i < kBlockArea; ++i)
      steps[i] = pictures.quantisation.bases.step(table, i, quality);
    out.segment(Marker::quantisation_table, [&] {
      out.add({table});
      out.add(to_zigzag(steps).data(), kBlockArea);
    });
  }
  out.segment(Marker::baseline_frame, [&] {
    out.add({8});
    out.add_pair(pictures.height());
    out.add_pair(pictures.width());
    out.add({components, 1, 16 * across + down, 0});
    if (components > 1) out.add({2, 0x11, 1, 3, 0x11, 1});
  });
  for (int i = 0; i < 2 * tables; ++i) {
    out.segment(Marker::huffman_table, [&] {
      out.add({16 * (i % 2) + i / 2});
      out.add(huffman.tables[i].counts, kLongestCode);
      out.add(huffman.tables[i].symbols, huffman.tables[i].size());
    });
  }
  if (job.restart_interval > 0)
    out.segment(Marker::restart_interval, [&] { out.add_pair(job.restart_interval); });
  out.segment(Marker::scan, [&] {
    out.add({components, 1, 0x00});
    if (components > 1) out.add({2, 0x11, 3, 0x11});
    out.add({0, kBlockArea - 1, 0});
  });
  return out.take();
}

}  // namespace pixkern::cuda::jpeg
