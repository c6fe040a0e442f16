#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

namespace pixkern::io {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

File open_file(const std::filesystem::path& path, const char* mode);

/// These throw unless all the bytes move.
void read_bytes(std::FILE* file, void* data, std::size_t bytes);
void write_bytes(std::FILE* file, const void* data, std::size_t bytes);

std::vector<std::uint8_t> read_rest(std::FILE* file);

/// Throws the cause in errno.
[[noreturn]] void fail_system();

/// Throws if replace_file could not, or should not, put a file there.
void check_replaceable(const std::filesystem::path& path);

/// Lets `fill` write a file beside `path`, which takes its place only once it is whole.
void replace_file(const std::filesystem::path& path, const std::function<void(std::FILE*)>& fill);

}  // namespace pixkern::io
