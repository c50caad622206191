#include "feedmill/io/errand.h"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "feedmill/io/io_threads.h"
#include "feedmill/runtime/host_limits.h"

namespace feedmill {
namespace {

std::atomic<Onlooker> current_onlooker = +[](const Errand&, const std::function<bool()>& is_done) {
  while (!is_done()) {
  }
};

struct Jobs {
  void work() {
    std::unique_lock lock(mutex);
    while (next < count && !error && !errand.stop.stop_requested()) {
      const int64_t own = next++;
      lock.unlock();
      try {
        job(own, errand);
        lock.lock();
      } catch (...) {
        lock.lock();
        if (!error || own < failed) error = std::current_exception(), failed = own;
      }
    }
    if (--workers == 0) finished.notify_one();
  }

  bool is_done() {
    std::unique_lock lock(mutex);
    return finished.wait_for(lock, std::chrono::milliseconds(20), [this] { return workers == 0; });
  }

  Errand errand;
  int64_t count;
  std::function<void(int64_t, Errand&)> job;
  int64_t workers;
  int64_t next = 0;
  int64_t failed = 0;
  std::exception_ptr error = {};
  std::mutex mutex = {};
  std::condition_variable finished = {};
};

}  // namespace

void run_errand(std::string task, int64_t total_bytes, int64_t count,
                std::function<void(int64_t, Errand&)> job) {
  const int64_t workers = std::min<int64_t>(count, 2 * int64_t{default_thread_count()});
  const std::shared_ptr<Jobs> jobs(
      new Jobs{{std::move(task), total_bytes}, count, std::move(job), workers});
  try {
    for (int64_t i = 0; i < workers; ++i) run_on_io_threads([jobs] { jobs->work(); });
    current_onlooker.load()(jobs->errand, [&] { return jobs->is_done(); });
  } catch (...) {
    jobs->errand.stop.request_stop();
    throw;
  }
  if (jobs->error) std::rethrow_exception(std::exchange(jobs->error, nullptr));
}

void set_onlooker(Onlooker onlooker) { current_onlooker = onlooker; }

}  // namespace feedmill
