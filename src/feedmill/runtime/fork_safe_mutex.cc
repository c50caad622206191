#include "feedmill/runtime/fork_safe_mutex.h"

#include <pthread.h>

namespace feedmill {
namespace {

// Holders read and `fork` writes. It goes first, or busy workers could keep it waiting for ever.
constexpr pthread_rwlock_t kOpenGate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t gate = kOpenGate;
thread_local int held_here = 0;

// The child has another thread id, and so cannot unlock what its parent locked.
[[gnu::constructor]] void guard_forks() {
  pthread_atfork([] { pthread_rwlock_wrlock(&gate); }, [] { pthread_rwlock_unlock(&gate); },
                 [] { gate = kOpenGate; });
}

}  // namespace

void hold_off_forks() {
  if (held_here++ == 0) pthread_rwlock_rdlock(&gate);
}

void allow_forks() {
  if (--held_here == 0) pthread_rwlock_unlock(&gate);
}

}  // namespace feedmill
