#include "feedmill/runtime/fork_safe_mutex.h"

#include <pthread.h>

namespace feedmill {
namespace {

// Holders read and `fork` writes. glibc prefers readers, so a thread may hold several mutexes.
pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;

// The child has another thread id, and so cannot unlock what its parent locked.
[[gnu::constructor]] void guard_forks() {
  pthread_atfork([] { pthread_rwlock_wrlock(&gate); }, [] { pthread_rwlock_unlock(&gate); },
                 [] { pthread_rwlock_init(&gate, nullptr); });
}

}  // namespace

void ForkSafeMutex::lock() {
  pthread_rwlock_rdlock(&gate);
  own_.lock();
}

void ForkSafeMutex::unlock() {
  own_.unlock();
  pthread_rwlock_unlock(&gate);
}

}  // namespace feedmill
