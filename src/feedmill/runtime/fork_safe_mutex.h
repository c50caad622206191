#pragma once

#include <mutex>

namespace feedmill {

/// For what a forked child goes on to use, such as a dataset or a store. `fork` waits until no
/// thread holds one, so holders must not wait for long, and never for Python's GIL.
class ForkSafeMutex {
 public:
  void lock();
  void unlock();

 private:
  std::mutex own_;
};

}  // namespace feedmill
