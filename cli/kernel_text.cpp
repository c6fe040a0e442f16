#include "kernel_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <set>

#include "commands.hpp"

namespace pixkern::cli {
namespace {

constexpr std::string_view kGapCharacters = " \t\r,;[]{}()";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::size_t kMaxFileBytes = std::size_t{1} << 28;
constexpr std::size_t kMaxQuotedBytes = 40;

enum class Separator { blank, comma, semicolon, row_end };

struct Tap {
  /// What stands between this tap and the one before it.
  Separator separator;
  double value;
};

Separator classify(std::string_view gap) {
  if (gap.find_first_of("]})") != std::string_view::npos) return Separator::row_end;
  const auto commas = std::ranges::count(gap, ',');
  const auto semicolons = std::ranges::count(gap, ';');
  if (commas + semicolons > 1 || std::ranges::count(gap, '\t') > 1) {
    throw UsageError("a cell is empty; write 0 in it");
  }
  if (semicolons == 1) return Separator::semicolon;
  return commas == 1 ? Separator::comma : Separator::blank;
}

std::vector<Tap> split_line(std::string_view line) {
  std::vector<Tap> taps;
  for (std::size_t start = 0;
       (start = line.find_first_not_of(kGapCharacters)) != std::string_view::npos;) {
    const auto word = line.substr(start, line.find_first_of(kGapCharacters, start) - start);
    const std::optional<double> value = parse_number(word);
    if (!value) {
      throw UsageError(
          fmt::format("{:?} is not a number; use UTF-8 text, and start any comment with #",
                      word.substr(0, kMaxQuotedBytes)));
    }
    taps.push_back({taps.empty() ? Separator::row_end : classify(line.substr(0, start)), *value});
    line.remove_prefix(start + word.size());
  }
  return taps;
}

void append_line(std::string_view line, bool is_file, TapRows& rows) {
  const std::vector<Tap> taps = split_line(line.substr(0, line.find('#')));
  std::set<Separator> kinds;
  for (const Tap& tap : taps) kinds.insert(tap.separator);
  kinds.erase(Separator::row_end);
  // Spreadsheets put semicolons between cells; people put them between rows.
  const bool semicolons_end_rows = !is_file || kinds.contains(Separator::blank);
  if (semicolons_end_rows) kinds.erase(Separator::semicolon);
  if (kinds.size() > 1) {
    throw UsageError(
        "commas mixed with other separators could be decimal commas; use whole taps, one kind of "
        "separator and one line a row");
  }
  for (const auto [separator, value] : taps) {
    if (separator == Separator::row_end ||
        (separator == Separator::semicolon && semicolons_end_rows)) {
      rows.emplace_back();
    }
    rows.back().push_back(value);
  }
}

TapRows parse(std::string_view text, const std::string& origin, bool is_file) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  TapRows rows;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find(line_end));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    try {
      append_line(line, is_file, rows);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}, line {}: {}", origin, number, error.what()));
    }
  }
  if (rows.empty()) throw UsageError(fmt::format("{} has no taps", origin));
  return rows;
}

std::string read_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::string block(1 << 16, '\0'); file && text.size() <= kMaxFileBytes;) {
    file.read(block.data(), std::ssize(block));
    text.append(block, 0, file.gcount());
  }
  if (file.eof()) return text;
  throw Error(Error::Kind::file, fmt::format("kernel file {}: {}", path,
                                             file ? "it is past the limit of 256 MiB"
                                                  : std::generic_category().message(errno)));
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

TapRows read_taps(const std::string& argument) {
  const auto start = std::min(argument.find_first_not_of(kGapCharacters), argument.size());
  const auto first_word =
      argument.substr(start, argument.find_first_of(" \t\r\n,;]})", start) - start);
  std::error_code absent;
  const bool is_inline = (first_word.empty() || parse_number(first_word)) &&
                         !std::filesystem::exists(argument, absent);
  return is_inline ? parse(argument, "the kernel", false)
                   : parse(read_text(argument), "kernel file " + argument, true);
}

}  // namespace pixkern::cli
