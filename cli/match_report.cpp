#include "match_report.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "print.hpp"

namespace pixkern::cli {

std::string table_of(const std::vector<Match>& matches,
                     const std::vector<std::filesystem::path>& templates) {
  constexpr int kNumbers = 8;
  using Row = std::array<std::string, kNumbers + 1>;
  std::vector<Row> rows = {
      {"x", "y", "left", "top", "width", "height", "score", "template", "file"}};
  for (const Match& match : matches) {
    rows.push_back({rounded(match.x, 2), rounded(match.y, 2), fmt::to_string(match.left),
                    fmt::to_string(match.top), fmt::to_string(match.width),
                    fmt::to_string(match.height), rounded(match.score, 4),
                    fmt::to_string(match.template_index),
                    printable(templates[match.template_index].string())});
  }
  std::array<std::size_t, kNumbers> widths = {};
  for (const Row& row : rows) {
    for (int i = 0; i < kNumbers; ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    if (!text.empty()) text += '\n';
    for (int i = 0; i < kNumbers; ++i) text += fmt::format("{:>{}}  ", row[i], widths[i]);
    text += row.back();
  }
  return text;
}

std::string json_of(const std::vector<Match>& matches,
                    const std::vector<std::filesystem::path>& templates) {
  auto list = nlohmann::ordered_json::array();
  for (const Match& match : matches) {
    list.push_back({{"x", match.x},
                    {"y", match.y},
                    {"left", match.left},
                    {"top", match.top},
                    {"width", match.width},
                    {"height", match.height},
                    {"score", match.score},
                    {"template", match.template_index},
                    {"file", templates[match.template_index].string()}});
  }
  // A file's name may hold control characters, and need not be UTF-8.
  constexpr bool kAsciiOnly = true;
  return list.dump(2, ' ', kAsciiOnly, nlohmann::json::error_handler_t::replace);
}

}  // namespace pixkern::cli
