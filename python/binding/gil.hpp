#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace pixkern::python {

/// Releases the GIL for as long as it lives.
class Unlocked {
 public:
  Unlocked() : thread_(PyEval_SaveThread()) {}
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

  // While it exits, Python before 3.14 ends a daemon thread by unwinding it from here, which would
  // abort the process. Later versions park the thread, as this does.
  ~Unlocked() {
    try {
      PyEval_RestoreThread(thread_);
    } catch (const abi::__forced_unwind&) {
      while (true) pause();
    }
  }

 private:
  PyThreadState* thread_;
};

auto without_gil(auto work) {
  const Unlocked unlocked;
  return work();
}

}  // namespace pixkern::python
