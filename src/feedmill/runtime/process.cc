#include "feedmill/runtime/process.h"

#include <pthread.h>

namespace feedmill {

std::atomic<int> forks_so_far = 0;

namespace {

[[gnu::constructor]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { ++forks_so_far; });
}

}  // namespace
}  // namespace feedmill
