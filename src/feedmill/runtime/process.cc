#include "feedmill/runtime/process.h"

#include <pthread.h>

namespace feedmill {

int fork_generation() {
  static std::atomic<int> generation = 0;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation.load(std::memory_order_relaxed);
}

}  // namespace feedmill
