#include "feedmill/runtime/parallel.h"

#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "feedmill/runtime/float_mode.h"
#include "feedmill/runtime/host_limits.h"
#include "feedmill/runtime/thread_pool.h"

namespace feedmill {
namespace {

thread_local bool may_use_threads = false;

/// The caller takes parts too, and waits only for those under way, so a busy pool delays nothing.
struct Job {
  Job(int64_t parts, int64_t threads, const std::function<void(int64_t)>& body)
      : parts(parts),
        threads(threads),
        body(body),
        is_taken(parts),
        unfinished(parts),
        failed_part(parts) {}

  void work(int64_t thread) {
    const ParallelScope inside(false);
    const DefaultFloatMode mode;
    // Each thread starts on a stretch of its own, whose data it may have from the last loop.
    const int64_t start = part_begin(thread, threads, parts);
    for (int64_t i = 0; i < parts; ++i) {
      const int64_t part = (start + i) % parts;
      if (is_taken[part] || is_taken[part].exchange(true)) continue;
      try {
        body(part);
      } catch (...) {
        const std::lock_guard lock(mutex);
        if (part < failed_part) error = std::current_exception();
        failed_part = std::min(failed_part, part);
      }
      if (--unfinished == 0) unfinished.notify_one();
    }
  }

  /// The parts under way mostly end sooner than a thread that sleeps could be woken.
  void wait() const {
    constexpr std::chrono::microseconds kLongestSpin(200);
    const auto deadline = std::chrono::steady_clock::now() + kLongestSpin;
    while (unfinished > 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    for (int64_t left = 0; (left = unfinished) > 0;) unfinished.wait(left);
  }

  const int64_t parts;
  const int64_t threads;
  const std::function<void(int64_t)>& body;  // Alive while a part is unfinished.
  std::vector<std::atomic<bool>> is_taken;
  std::atomic<int64_t> unfinished;
  std::mutex mutex;
  int64_t failed_part;
  std::exception_ptr error;
};

}  // namespace

ParallelScope::ParallelScope(bool allowed) : outer_(std::exchange(may_use_threads, allowed)) {}

ParallelScope::~ParallelScope() { may_use_threads = outer_; }

int64_t part_count(int64_t values) {
  constexpr int64_t kPartsPerThread = 8;  // So that a slow or late thread holds up little.
  if (!may_use_threads || values < 2 * kGrain) return 1;
  const int64_t threads = default_thread_count();
  return threads == 1 ? 1 : std::min(values / kGrain, kPartsPerThread * threads);
}

void for_each_part(int64_t parts, const std::function<void(int64_t)>& body) {
  if (parts <= 1 || !may_use_threads) {
    for (int64_t part = 0; part < parts; ++part) body(part);
    return;
  }
  const int64_t threads = std::min<int64_t>(parts, default_thread_count());
  const auto job = std::make_shared<Job>(parts, threads, body);
  for (int64_t thread = 1; thread < threads; ++thread) {
    if (!run_on_pool([job, thread] { job->work(thread); })) break;
  }
  job->work(0);
  job->wait();
  if (job->error) std::rethrow_exception(std::exchange(job->error, nullptr));
}

}  // namespace feedmill
