// Turns a failure into a message and an exit status.
#include <csignal>
#include <cstdio>
#include <new>

#include "grammar.hpp"
#include "picture.hpp"
#include "print.hpp"

namespace pixkern::cli {
namespace {

/// Messages quote file names and contents, whose control characters must not reach the terminal.
int report(std::string_view message, int status) {
  std::fprintf(stderr, "pixkern: %s\n", printable(message).c_str());
  return status;
}

}  // namespace
}  // namespace pixkern::cli

int main(int argc, char** argv) {
  namespace cli = pixkern::cli;
  // A file size limit then fails the write, which removes its draft, and does not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return cli::run(argc, argv);
  } catch (const cli::UsageError& error) {
    return cli::report(error.what(), cli::kWrongUsage);
  } catch (const std::bad_alloc&) {
    return cli::report("out of memory", cli::kFailed);
  } catch (const std::exception& error) {
    return cli::report(error.what(), cli::kFailed);
  }
}
