#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

namespace pixkern::python {

/// For a C call that may wait for the GIL. While it exits, Python before 3.14 ends a daemon thread
/// by unwinding it from there, which would crash in our destructors. Later versions park the
/// thread, as this does.
auto parking_at_exit(auto call) {
  try {
    return call();
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

auto without_gil(auto work) {
  struct Unlocked {
    ~Unlocked() {
      parking_at_exit([this] { PyEval_RestoreThread(thread); });
    }
    PyThreadState* thread;
  };
  const Unlocked unlocked = {PyEval_SaveThread()};
  return work();
}

/// From within that.
void with_gil(auto work) {
  struct Locked {
    ~Locked() { PyGILState_Release(state); }
    PyGILState_STATE state;
  };
  const Locked locked = {parking_at_exit(PyGILState_Ensure)};
  work();
}

}  // namespace pixkern::python
