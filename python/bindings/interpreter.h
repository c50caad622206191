#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

#include <chrono>
#include <exception>
#include <functional>
#include <memory>

#include "feedmill/runtime/error.h"
#include "feedmill/runtime/host_fault.h"

// Living with the GIL, and with an interpreter that may exit while workers run.

namespace feedmill::python {

namespace nb = nanobind;

/// Called once, at the import.
void watch_for_exit();

/// A reference that any thread may drop, at any time and under any lock.
using SharedObject = std::shared_ptr<PyObject>;
SharedObject share(nb::object object);

/// Keeps any object alive, and lets it go only where the GIL is held.
std::shared_ptr<const void> released_with_gil(std::shared_ptr<const void> object);

/// How long closing an iterator waits for a callable. That owns all that it refers to, so one that
/// is stuck can be left behind.
inline constexpr std::chrono::milliseconds kPatience(50);

/// False once Python exits. PyGILState_Check says yes to all once there is a subinterpreter.
bool holds_gil();
/// Runs `body` with the GIL, on a thread that does not hold it.
void with_gil(const std::function<void()>& body);
/// Runs `body` without the GIL, on a thread that holds it.
void without_gil(const std::function<void()>& body);

/// Runs calls into Python on one of our threads. An exiting interpreter ends such a thread by
/// unwinding its stack, which C++ cannot survive; the thread sleeps here instead.
template <class Calls>
[[gnu::no_sanitize("null")]] auto park_on_exit(const Calls& calls) {
  try {
    return calls();
  } catch (const abi::__forced_unwind&) {  // It has no object, so the reference is null.
    while (true) pause();
  }
}

/// A Python exception on its way through the engine, which adds to the message where it happened.
class PythonError : public Error, public ForeignFault {
 public:
  /// Takes over the exception. Needs the GIL, like `restore`.
  explicit PythonError(const nb::python_error& error);
  /// Raises the very exception again, with the place as a note.
  void restore() const;
  /// The exception and its place, as text.
  std::string describe() const;

 private:
  SharedObject exception_;
};

/// The Python package's classes and helpers, which it hands over when it is imported.
struct Package {
  nb::handle sparse_tensor, ragged_tensor, expr, checked_bytes, data_error, missing_file_error,
      make_spec, spec_fields, numpy_dtype, core_dtype, as_array, dataset, progress, is_hosts_fault;
};
Package& package();

}  // namespace feedmill::python
