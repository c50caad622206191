#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

namespace feedmill {

struct WindowState;

struct ExecutorOptions {
  int threads = 1;
  int64_t memory_limit = 0;     ///< For the results that all windows hold.
  int64_t block_rows = 0;       ///< If positive, overrides the pacers.
  bool read_ahead = true;       ///< If false, a window makes one row, when its reader waits.
  bool consumer_helps = false;  ///< Only safe if every task is sure to return soon.
  /// Threads beyond so many only evict each other's data, so they start once tasks mostly wait.
  int cpus = threads;
};

/// Schedules the windows of one iterator on the thread pool. No worker ever waits for another: a
/// producer without input says `pending`, and is asked again after the next event.
class Executor : public std::enable_shared_from_this<Executor> {
 public:
  explicit Executor(const ExecutorOptions& options)
      : options_(options), threads_(std::min(options.threads, options.cpus)) {}

  const ExecutorOptions& options() const { return options_; }
  std::stop_token stop_token() const { return stop_.get_token(); }
  bool is_cancelled() const { return stop_.stop_requested(); }

  /// Reports an event: a producer that said `pending` may have something now.
  void notify();

  /// For the consumer. Works or sleeps until the last window has something to take, or for some
  /// milliseconds, so that the caller can look for interrupts.
  void wait();

  /// Runs `body`, which may block but must not throw, on a thread of its own.
  void start_thread(std::function<void()> body);

  /// Starts no more work, and asks what is running to end early.
  void stop() { stop_.request_stop(); }
  /// After `stop`, waits for what is running, at most for `patience` if that is given.
  void join(std::optional<std::chrono::milliseconds> patience);

 private:
  friend class Window;
  enum class Consumer : uint8_t { away, sleeping, working };
  enum class Scope : uint8_t { everywhere, downstream };  // Downstream of all running tasks.
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  // All of these need the lock. `step` releases it while it works.
  int64_t next_task_rows(const WindowState& window) const;
  bool admits(const WindowState& window) const;
  std::shared_ptr<WindowState> find_work(Scope scope = Scope::everywhere) const;
  // A consumer that comes straight back for more is one of the threads: being woken for each block
  // beside busy workers costs more than the block. One that goes off to train leaves them all
  // cores.
  bool keeps_place_for_consumer() const;
  // Only tasks that have proved quick, since the consumer must stay free for Ctrl-C.
  std::shared_ptr<WindowState> find_work_for_consumer();
  void start_worker_if_useful();
  void start_worker(Scope scope);
  void step(std::shared_ptr<WindowState> window, Lock& lock);
  void produce_and_run(WindowState& window, Lock& lock);
  void use_spare_threads_if_tasks_wait(Clock::duration elapsed, Clock::duration cpu);
  void announce();
  bool consumer_can_proceed() const;

  void work(Scope scope);
  // Whether a worker without work is called again soon. Back in the pool it would spin, and take a
  // core from an I/O thread.
  bool rest(Lock& lock);

  const ExecutorOptions options_;
  int threads_;
  Clock::duration excess_waiting_ = {};  // Lately, beyond twice the time that tasks computed.
  std::stop_source stop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<WindowState>> windows_;  // By falling priority.
  int64_t events_ = 0;
  int64_t charged_bytes_ = 0;
  int workers_ = 0;  // Counts one that is starting, and a consumer while it helps.
  int resting_ = 0;
  int calls_ = 0;  // To resting workers, which then count as starting.
  std::condition_variable called_;
  int own_threads_ = 0;
  bool worker_starting_ = false;
  bool lacks_threads_ = false;  // The host refused the last one that was asked for.
  Consumer consumer_ = Consumer::away;
  Clock::time_point consumer_left_ = Clock::now();
  bool consumer_is_prompt_ = true;
};

}  // namespace feedmill
