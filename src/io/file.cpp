#include "io/file.hpp"

#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "io/formats.hpp"

namespace pixkern::io {

namespace fs = std::filesystem;

namespace {

// Renaming over a link would replace the link, and not the file that it names.
fs::path target_of(const fs::path& path) {
  fs::path target = fs::absolute(path);
  // status() throws on a loop of links.
  while (fs::status_known(fs::status(target)) && fs::is_symlink(target)) {
    target = target.parent_path() / fs::read_symlink(target);
  }
  return target;
}

}  // namespace

void fail_system() {
  const std::error_code code(errno, std::generic_category());
  throw Error(Error::Kind::file, code.message(), code);
}

File open_file(const fs::path& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode));
  if (!file) fail_system();
  return file;
}

void read_bytes(std::FILE* file, void* data, std::size_t bytes) {
  if (std::fread(data, 1, bytes, file) == bytes) return;
  if (std::ferror(file) != 0) fail_system();
  fail_file("the file is truncated");
}

std::vector<std::uint8_t> read_rest(std::FILE* file) {
  constexpr std::size_t kBlockBytes = 1 << 18;
  std::vector<std::uint8_t> bytes;
  while (std::feof(file) == 0) {
    const std::size_t size = bytes.size();
    bytes.resize(size + kBlockBytes);
    bytes.resize(size + std::fread(&bytes[size], 1, kBlockBytes, file));
    if (std::ferror(file) != 0) fail_system();
  }
  return bytes;
}

void write_bytes(std::FILE* file, const void* data, std::size_t bytes) {
  if (std::fwrite(data, 1, bytes, file) != bytes) fail_system();
}

void check_replaceable(const fs::path& path) {
  const fs::path target = target_of(path);
  const fs::path folder = target.parent_path();
  if (!fs::is_directory(folder)) {
    throw Error(Error::Kind::file, fmt::format("the folder {} does not exist", folder.string()),
                std::make_error_code(std::errc::no_such_file_or_directory));
  }
  if (access(folder.c_str(), W_OK) != 0) fail_system();
  if (!fs::exists(target)) return;
  if (!fs::is_regular_file(target)) fail_file("it exists, and is not an ordinary file");
  if (access(target.c_str(), W_OK) != 0) fail_system();
}

void replace_file(const fs::path& path, const std::function<void(std::FILE*)>& fill) {
  const fs::path target = target_of(path);
  std::random_device random;
  const fs::path draft = target.parent_path() / fmt::format(".pixkern-{:08x}.tmp", random());
  const File file = open_file(draft, "wbx");
  try {
    if (fs::exists(target)) fs::permissions(draft, fs::status(target).permissions());
    fill(file.get());
    if (std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0) fail_system();
    fs::rename(draft, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace pixkern::io
