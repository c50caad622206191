#pragma once

#include <mutex>

namespace feedmill {

// A lock that another thread holds at a `fork` stays locked in the child. So `fork` waits while any
// thread is between these two calls, where it must not wait for long, and never for Python's GIL.
void hold_off_forks();
void allow_forks();

/// For calls into a library that has locks of its own.
struct NoForks {
  NoForks() { hold_off_forks(); }
  NoForks(const NoForks&) = delete;
  NoForks& operator=(const NoForks&) = delete;
  ~NoForks() { allow_forks(); }
};

/// For what a forked child goes on to use, such as a dataset or a store.
class ForkSafeMutex {
 public:
  void lock() { hold_off_forks(), own_.lock(); }
  void unlock() { own_.unlock(), allow_forks(); }

 private:
  std::mutex own_;
};

}  // namespace feedmill
