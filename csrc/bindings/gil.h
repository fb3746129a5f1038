// Letting go of the GIL and taking it, in threads that may outlive the interpreter.
//
// Once the interpreter is ending, CPython ends a daemon thread that asks for the GIL by unwinding
// its stack. That aborts the process if it starts in a destructor, as with pybind11's guards, and
// else frees Python objects without the GIL. Here such a thread sleeps until the process is gone,
// which is what CPython itself does from 3.14 on.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <thread>

namespace exactgbm::bindings {

[[noreturn]] inline void sleep_until_exit() {
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

// Makes a call to Python's C interface that may wait for the GIL.
template <class Call>
auto or_sleep_until_exit(const Call& call) {
  try {
    return call();
  } catch (...) {  // C throws nothing else
    sleep_until_exit();
  }
}

class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    or_sleep_until_exit([&] { PyEval_RestoreThread(thread_); });
  }

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

// Takes the GIL for a while, on a thread that has a ReleasedGil.
class RetakenGil {
 public:
  RetakenGil() {
    PyThreadState* thread = PyGILState_GetThisThreadState();
    if (!thread) sleep_until_exit();  // the interpreter has ended
    or_sleep_until_exit([&] { PyEval_RestoreThread(thread); });
  }
  RetakenGil(const RetakenGil&) = delete;
  ~RetakenGil() { PyEval_SaveThread(); }
};

// function(argument), for a function that may let go of the GIL, as all Python code does.
inline pybind11::object call_python(const pybind11::object& function,
                                    const pybind11::object& argument) {
  PyObject* result =
      or_sleep_until_exit([&] { return PyObject_CallOneArg(function.ptr(), argument.ptr()); });
  if (!result) throw pybind11::error_already_set();
  return pybind11::reinterpret_steal<pybind11::object>(result);
}

}  // namespace exactgbm::bindings
