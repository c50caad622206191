#include "feedmill/runtime/thread_pool.h"

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <pthread.h>

#include <deque>
#include <mutex>
#include <thread>

#include "feedmill/runtime/process.h"

namespace feedmill {
namespace {

// The arena's slots are all reserved for threads of our own. oneTBB's own workers number one less
// than the cores unless a process-wide setting is changed, and they do not come back after fork.
class ThreadPool {
 public:
  void submit(std::function<void()> job) {
    {
      const std::lock_guard lock(mutex_);
      if (unfinished_ == threads_ && threads_ < kMaxThreads) {
        std::thread([this] { serve(); }).detach();
        ++threads_;
      }
      ++unfinished_;
      jobs_.push_back(std::move(job));
    }
    // Jobs pass through our own lock, where ThreadSanitizer can see the hand-over.
    arena_.enqueue([] { per_process<ThreadPool>().run_next(); });
  }

 private:
  void serve() {
    pthread_setname_np(pthread_self(), "feedmill");
    arena_.execute([] {
      tbb::task_group group;
      const tbb::task_handle never_run = group.defer([] {});
      group.wait();
    });
  }

  void run_next() {
    std::unique_lock lock(mutex_);
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job();
    job = nullptr;
    lock.lock();
    --unfinished_;
  }

  tbb::task_arena arena_{kMaxThreads, kMaxThreads};
  std::mutex mutex_;
  std::deque<std::function<void()>> jobs_;
  int threads_ = 0;
  int unfinished_ = 0;
};

}  // namespace

void run_on_pool(std::function<void()> job) { per_process<ThreadPool>().submit(std::move(job)); }

}  // namespace feedmill
