#include "feedmill/runtime/parallel.h"

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

#include "feedmill/runtime/float_mode.h"
#include "feedmill/runtime/host_limits.h"
#include "feedmill/runtime/thread_pool.h"

namespace feedmill {
namespace {

thread_local bool may_use_threads = false;

/// The caller takes parts too, and waits only for those under way, so a busy pool delays nothing.
struct Job {
  Job(int64_t parts, const std::function<void(int64_t)>& body)
      : parts(parts), body(body), unfinished(parts), failed_part(parts) {}

  void work() {
    const ParallelScope inside(false);
    const DefaultFloatMode mode;
    for (int64_t part = 0; (part = next++) < parts;) {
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

  const int64_t parts;
  const std::function<void(int64_t)>& body;  // Alive while a part is unfinished.
  std::atomic<int64_t> next = 0;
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
  const auto job = std::make_shared<Job>(parts, body);
  const int64_t helpers = std::min<int64_t>(parts, default_thread_count()) - 1;
  for (int64_t i = 0; i < helpers; ++i) {
    if (!run_on_pool([job] { job->work(); })) break;
  }
  job->work();
  for (int64_t left = 0; (left = job->unfinished) > 0;) job->unfinished.wait(left);
  if (job->error) std::rethrow_exception(std::exchange(job->error, nullptr));
}

}  // namespace feedmill
