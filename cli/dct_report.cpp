#include "dct_report.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <span>

namespace pixkern::cli {
namespace {

std::span<const int> row_of(const jpeg::Block<int>& block, std::size_t y) {
  return std::span(block).subspan(8 * y, 8);
}

double share_of_zeros(const DctReport& report) {
  return static_cast<double>(report.zeros) / static_cast<double>(report.coefficients);
}

}  // namespace

std::string text_of(const DctReport& report) {
  std::string text = fmt::format(
      "PSNR               {:.2f} dB\nzero coefficients  {:.1f}% ({} of {})\n"
      "file size          {} bytes ({:.2f} bits a pixel)",
      report.psnr, 100 * share_of_zeros(report), report.zeros, report.coefficients,
      report.file_bytes, report.bits_per_pixel);
  for (const auto& [component, x, y, tables] : report.blocks) {
    for (const auto& [name, values] : tables) {
      text += fmt::format("\n\n{} block {},{}: {}", component, x, y, name);
      for (int row = 0; row < 8; ++row)
        text += fmt::format("\n{:6}", fmt::join(row_of(values, row), ""));
    }
  }
  return text;
}

std::string json_of(const DctReport& report) {
  nlohmann::ordered_json all = {{"psnr", report.psnr},
                                {"zero_share", share_of_zeros(report)},
                                {"zero_coefficients", report.zeros},
                                {"coefficients", report.coefficients},
                                {"file_bytes", report.file_bytes},
                                {"bits_per_pixel", report.bits_per_pixel}};
  for (const auto& [component, x, y, tables] : report.blocks) {
    nlohmann::ordered_json block = {{"component", component}, {"x", x}, {"y", y}};
    for (const auto& [name, values] : tables) {
      for (int row = 0; row < 8; ++row) block[std::string(name)].push_back(row_of(values, row));
    }
    all["blocks"].push_back(block);
  }
  return all.dump(2);
}

}  // namespace pixkern::cli
