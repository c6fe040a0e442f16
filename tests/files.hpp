// Files for tests: a scratch folder, the corpus, and the programs beside the test binary.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace pixkern::test {

namespace fs = std::filesystem;

inline std::string contents(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// An empty working directory, for as long as it lives.
class Scratch {
 public:
  Scratch() : previous_(fs::current_path()), folder_(fs::temp_directory_path() / "pixkern-XXXXXX") {
    fs::current_path(mkdtemp(folder_.data()));
  }
  ~Scratch() {
    std::error_code ignored;
    fs::current_path(previous_, ignored);
    fs::remove_all(folder_, ignored);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::set<std::string> names() const {
    std::set<std::string> all;
    for (const auto& entry : fs::directory_iterator(folder_)) all.insert(entry.path().filename());
    return all;
  }

 private:
  fs::path previous_;
  std::string folder_;
};

inline fs::path save(const fs::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

/// The pictures in one folder of PIXKERN_TEST_DATA; none without it.
inline std::set<fs::path> corpus(const std::string& folder) {
  const char* root = std::getenv("PIXKERN_TEST_DATA");
  std::set<fs::path> files;
  if (root == nullptr) return files;
  for (const auto& entry : fs::directory_iterator(fs::absolute(root) / folder)) {
    const fs::path extension = entry.path().extension();
    if (extension == ".png" || extension == ".jpg") files.insert(entry.path());
  }
  return files;
}

inline constexpr char kNoCorpus[] = "PIXKERN_TEST_DATA is not set";

struct Outcome {
  int status;
  /// Standard output and standard error.
  std::string text;
};

/// Runs a shell command in which the programs built with the tests come first in PATH.
inline Outcome run(const std::string& command) {
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  setenv("PIXKERN_PROGRAMS", programs.c_str(), 1);
  std::FILE* pipe = popen(("exec 2>&1; PATH=\"$PIXKERN_PROGRAMS:$PATH\"; " + command).c_str(), "r");
  std::string text;
  for (int byte = 0; (byte = std::getc(pipe)) != EOF;) text += static_cast<char>(byte);
  const int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, text};
}

}  // namespace pixkern::test
