#include "feedmill/runtime/thread_pool.h"

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

#include "feedmill/runtime/process.h"

namespace feedmill {
namespace {

// All slots of an arena are reserved for threads of our own: oneTBB's workers number one less than
// the cores unless a process-wide setting is changed, and they do not come back after fork. The
// pool grows by small arenas, because a job wakes all idle threads of its arena, and each then
// spins for a time that rises with the arena's size.
class Arena {
 public:
  /// Takes the job only if a thread is free for it, or can be added.
  bool try_submit(std::function<void()>& job) {
    {
      const std::lock_guard lock(mutex_);
      if (unfinished_ == kSlots) return false;
      if (unfinished_ == threads_) {
        start_detached_thread([this] { serve(); });
        ++threads_;
      }
      ++unfinished_;
      jobs_.push_back(std::move(job));
    }
    if (is_forked_) {
      has_jobs_.notify_one();
    } else {
      // Jobs pass through our own lock, where ThreadSanitizer can see the hand-over.
      arena_.enqueue([] { served_arena->run_next(); });
    }
    return true;
  }

 private:
  static constexpr int kSlots = 2;  // With 1, oneTBB adds a worker of its own.
  static inline thread_local Arena* served_arena = nullptr;

  void serve() {
    pthread_setname_np(pthread_self(), "feedmill");
    while (is_forked_) run_next();
    served_arena = this;
    arena_.execute([] {
      tbb::task_group group;
      const tbb::task_handle never_run = group.defer([] {});
      group.wait();
    });
  }

  /// What oneTBB does with an exception from an enqueued task is undefined.
  void run_next() noexcept {
    std::unique_lock lock(mutex_);
    has_jobs_.wait(lock, [&] { return !jobs_.empty(); });
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
    --unfinished_;
  }

  // oneTBB has process-wide locks, and a fork leaves them locked if another thread held them.
  const bool is_forked_ = fork_generation() > 0;
  tbb::task_arena arena_{kSlots, kSlots};
  std::mutex mutex_;
  std::condition_variable has_jobs_;
  std::deque<std::function<void()>> jobs_;
  int threads_ = 0;
  int unfinished_ = 0;
};

class ThreadPool {
 public:
  void submit(std::function<void()> job) {
    const std::lock_guard lock(mutex_);
    for (Arena& arena : arenas_) {
      if (arena.try_submit(job)) return;
    }
    arenas_.emplace_back().try_submit(job);
  }

 private:
  std::mutex mutex_;
  std::deque<Arena> arenas_;
};

}  // namespace

void start_detached_thread(std::function<void()> body) try {
  std::thread(std::move(body)).detach();
} catch (const std::system_error& error) {
  throw std::system_error(
      error.code(),
      "cannot start a thread (see `ulimit -u`, and the container's limit on processes)");
}

bool run_on_pool(std::function<void()> job) try {
  per_process<ThreadPool>().submit(std::move(job));
  return true;
} catch (const std::system_error&) {
  return false;
}

}  // namespace feedmill
