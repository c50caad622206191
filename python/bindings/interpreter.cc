#include "interpreter.h"

#include <mutex>
#include <vector>

#include "feedmill/runtime/process.h"

namespace feedmill::python {
namespace {

bool is_exiting() { return Py_IsInitialized() == 0; }

/// References dropped by threads without the GIL. Waiting for it there could deadlock.
class Graveyard {
 public:
  void add(std::function<void()> release) {
    const std::lock_guard lock(mutex_);
    objects_.push_back(std::move(release));
    if (objects_.size() > 1 || is_closed_) return;
    Py_AddPendingCall([](void*) { return per_process<Graveyard>().clear(), 0; }, nullptr);
  }

  /// No pending call may be added while the interpreter is being deleted.
  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
  }

  /// Needs the GIL.
  void clear() {
    std::unique_lock lock(mutex_);
    const auto dead = std::exchange(objects_, {});
    lock.unlock();
    for (const auto& release : dead) release();
  }

 private:
  std::mutex mutex_;
  std::vector<std::function<void()>> objects_;
  bool is_closed_ = false;
};

/// Keeps a thread's Python state, and so its thread-local data, from one block to the next.
class ThreadState {
 public:
  ThreadState() : outer_(PyGILState_Ensure()), state_(PyEval_SaveThread()) {}
  ThreadState(const ThreadState&) = delete;
  ThreadState& operator=(const ThreadState&) = delete;
  ~ThreadState() {
    if (is_exiting()) return;
    park_on_exit([this] {
      PyEval_RestoreThread(state_);
      PyGILState_Release(outer_);
    });
  }

 private:
  PyGILState_STATE outer_;
  PyThreadState* state_;
};

std::exception_ptr error_of(const std::function<void()>& body) {
  try {
    park_on_exit(body);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

}  // namespace

bool holds_gil() {
  const PyThreadState* own = is_exiting() ? nullptr : PyGILState_GetThisThreadState();
  return own != nullptr && own == _PyThreadState_UncheckedGet();
}

void watch_for_exit() {
  nb::module_::import_("atexit").attr("register")(
      nb::cpp_function([] { per_process<Graveyard>().close(); }));
}

SharedObject share(nb::object object) {
  // Even a thread with the GIL defers: a finalizer could call back into an iterator that is locked.
  return {object.release().ptr(), [](PyObject* dropped) {
            if (!is_exiting()) per_process<Graveyard>().add([dropped] { Py_DECREF(dropped); });
          }};
}

std::shared_ptr<const void> released_with_gil(std::shared_ptr<const void> object) {
  return {new std::shared_ptr(std::move(object)), [](std::shared_ptr<const void>* dropped) {
            if (!is_exiting()) per_process<Graveyard>().add([dropped] { delete dropped; });
          }};
}

void with_gil(const std::function<void()>& body) {
  if (is_exiting()) throw argument_error("Python is exiting");
  park_on_exit([] {
    // A thread of Python's own has a state, which Python deletes before this could.
    if (PyGILState_GetThisThreadState() == nullptr) thread_local const ThreadState state;
    PyEval_RestoreThread(PyGILState_GetThisThreadState());
    per_process<Graveyard>().clear();
  });
  const std::exception_ptr error = error_of(body);
  PyEval_SaveThread();
  if (error) std::rethrow_exception(error);
}

void without_gil(const std::function<void()>& body) {
  PyThreadState* state = PyEval_SaveThread();
  const std::exception_ptr error = error_of(body);
  park_on_exit([state] {
    PyEval_RestoreThread(state);
    per_process<Graveyard>().clear();
  });
  if (error) std::rethrow_exception(error);
}

PythonError::PythonError(const nb::python_error& error) : Error(ErrorKind::data, "raised here") {
  nb::object exception = nb::borrow(error.value());
  if (error.matches(PyExc_StopIteration)) {  // As itself, it would quietly end the consumer's loop.
    const nb::object cause = exception;
    exception = nb::handle(PyExc_RuntimeError)("a function in the pipeline raised StopIteration");
    exception.attr("__cause__") = cause;
  }
  is_hosts = nb::cast<bool>(package().is_hosts_fault(exception));
  exception_ = share(std::move(exception));
}

void PythonError::restore() const {
  const nb::handle exception = exception_.get();
  exception.attr("add_note")(nb::bytes(what()).attr("decode")("utf-8", "backslashreplace"));
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

std::string PythonError::describe() const {
  return fmt::format("{} ({})", nb::repr(exception_.get()).c_str(), what());
}

Package& package() {
  static Package instance;
  return instance;
}

}  // namespace feedmill::python
