#include "feedmill/runtime/executor.h"

#include "feedmill/runtime/float_mode.h"
#include "feedmill/runtime/meter.h"
#include "feedmill/runtime/thread_pool.h"
#include "feedmill/runtime/window_state.h"

namespace feedmill {
namespace {

constexpr std::chrono::milliseconds kTick(10);
constexpr std::chrono::microseconds kPromptReturn(200);
constexpr std::chrono::milliseconds kRest(3);
constexpr std::chrono::milliseconds kNoticeableWaiting(50);
constexpr int64_t kSlotsPerThread = 3;
constexpr int64_t kSlotsPerThreadBehindSlowTask = 64;

}  // namespace

int64_t Executor::next_task_rows(const WindowState& window) const {
  if (!options_.read_ahead) return 1;
  return options_.block_rows > 0 ? options_.block_rows : window.options.pacer->rows();
}

bool Executor::admits(const WindowState& window) const {
  // Always admitting the head means that the budget cannot deadlock.
  if (window.slots.empty()) return options_.read_ahead || window.wanted;
  if (!options_.read_ahead || window.running >= window.options.max_running) return false;
  const int64_t bytes = window.options.pacer->expected_bytes(next_task_rows(window));
  if (bytes > options_.memory_limit - charged_bytes_) return false;
  const int64_t depth = window.slots.front().done ? kSlotsPerThread : kSlotsPerThreadBehindSlowTask;
  return std::ssize(window.slots) < depth * threads_ || window.rows < window.options.rows_ahead;
}

std::shared_ptr<WindowState> Executor::find_work(Scope scope) const {
  if (is_cancelled()) return nullptr;
  for (const auto& window : windows_) {
    if (scope == Scope::downstream && window->running > 0) break;
    if (!window->producing && !window->ended && window->starved_at != events_ && admits(*window)) {
      return window;
    }
  }
  return nullptr;
}

bool Executor::keeps_place_for_consumer() const {
  if (!options_.consumer_helps || threads_ == 1 || !consumer_is_prompt_) return false;
  return consumer_ == Consumer::sleeping ||
         (consumer_ == Consumer::away && Clock::now() - consumer_left_ < kPromptReturn);
}

void Executor::start_worker_if_useful() {
  if (worker_starting_ || workers_ >= threads_ || !find_work()) return;
  if (keeps_place_for_consumer()) {
    changed_.notify_all();
    if (workers_ + 1 == threads_) return;
  }
  start_worker(Scope::everywhere);
}

void Executor::start_worker(Scope scope) {
  if (scope == Scope::everywhere && resting_ > 0) {
    --resting_;
    ++calls_;
    called_.notify_one();
  } else if (!run_on_pool([self = shared_from_this(), scope] { self->work(scope); })) {
    lacks_threads_ = true;
    return;
  }
  lacks_threads_ = false;
  worker_starting_ = true;
  ++workers_;
}

void Executor::work(Scope scope) {
  Lock lock(mutex_);
  do {
    worker_starting_ = false;
    while (workers_ < threads_ || !keeps_place_for_consumer()) {
      auto window = find_work(scope);
      if (!window) break;
      step(std::move(window), lock);
    }
    --workers_;
    if (is_cancelled() || keeps_place_for_consumer()) changed_.notify_all();
  } while (scope == Scope::everywhere && rest(lock));
}

bool Executor::rest(Lock& lock) {
  ++resting_;
  called_.wait_for(lock, kRest,
                   [this] { return calls_ > 0 || is_cancelled() || windows_.empty(); });
  const bool is_called = calls_ > 0;
  --(is_called ? calls_ : resting_);
  return is_called;
}

void Executor::step(std::shared_ptr<WindowState> window, Lock& lock) {
  const DefaultFloatMode mode;
  produce_and_run(*window, lock);
  if (window->abandoned) {  // Its destructor destroys upstream windows, which take the lock.
    lock.unlock();
    window.reset();
    lock.lock();
  }
}

void Executor::produce_and_run(WindowState& window, Lock& lock) {
  Pacer& pacer = *window.options.pacer;
  const int64_t events_before = events_;
  const int64_t rows = next_task_rows(window);
  window.producing = true;
  lock.unlock();
  Poll<std::shared_ptr<Task>> produced = NoValue::end;
  std::exception_ptr error;
  try {
    const Meter::Scope charged(window.options.meter.get(), /*may_block=*/false, /*is_serial=*/true);
    produced = window.producer(rows);
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  window.producing = false;
  if (produced.is_pending()) {
    window.starved_at = events_before;
    return;
  }
  if (produced.is_end()) {
    window.ended = true;
    window.error = error;
    announce();
    return;
  }

  // The thread that claims a slot runs it, so a slot never waits in a queue.
  Task& task = **produced;
  auto& slot = window.slots.emplace_back(WindowState::Slot{std::move(*produced), Clock::now()});
  const auto charge = [&](int64_t bytes) {
    if (!window.abandoned) charged_bytes_ += bytes - std::exchange(slot.charged_bytes, bytes);
  };
  charge(pacer.expected_bytes(task.rows()));
  window.rows += task.rows();
  window.wanted = false;
  ++window.running;
  start_worker_if_useful();
  const bool has_spare_threads = threads_ < options_.threads;
  lock.unlock();
  const int64_t cpu_before = has_spare_threads ? thread_cpu_nanoseconds() : 0;
  int64_t bytes = 0;
  try {
    const Meter::Scope charged(window.options.meter.get(), /*may_block=*/false,
                               /*is_serial=*/window.options.max_running == 1);
    bytes = task.run();
  } catch (...) {
    error = std::current_exception();
  }
  const auto elapsed = Clock::now() - slot.started;
  const std::chrono::nanoseconds cpu(has_spare_threads ? thread_cpu_nanoseconds() - cpu_before : 0);
  lock.lock();
  if (has_spare_threads) use_spare_threads_if_tasks_wait(elapsed, cpu);
  --window.running;
  slot.done = true;
  slot.error = error;
  charge(bytes);
  pacer.record(task.rows(), bytes, elapsed, window.options.task_scale);
  announce();
}

void Executor::use_spare_threads_if_tasks_wait(Clock::duration elapsed, Clock::duration cpu) {
  excess_waiting_ += elapsed - 3 * cpu;
  excess_waiting_ = std::max<Clock::duration>(excess_waiting_, -kNoticeableWaiting);
  if (excess_waiting_ > kNoticeableWaiting) threads_ = options_.threads;
}

bool Executor::consumer_can_proceed() const {
  if (is_cancelled() || windows_.empty()) return true;
  const WindowState& last = *windows_.front();
  return last.slots.empty() ? last.ended : last.slots.front().done;
}

void Executor::announce() {
  ++events_;
  if (consumer_can_proceed()) changed_.notify_all();
}

void Executor::notify() {
  const Lock lock(mutex_);
  ++events_;
  start_worker_if_useful();
}

std::shared_ptr<WindowState> Executor::find_work_for_consumer() {
  if (lacks_threads_ && workers_ == 0) return find_work();
  if (!options_.consumer_helps || workers_ >= threads_) return nullptr;
  auto window = find_work();
  if (!window || window->options.pacer->is_quick()) return window;
  consumer_is_prompt_ = false;  // So that a worker takes its place.
  return nullptr;
}

void Executor::wait() {
  const auto arrived = Clock::now();
  Lock lock(mutex_);
  consumer_is_prompt_ = arrived - consumer_left_ < kPromptReturn;
  while (!consumer_can_proceed()) {
    auto window = find_work_for_consumer();
    consumer_ = window ? Consumer::working : Consumer::sleeping;
    if (window) {
      ++workers_;
      step(std::move(window), lock);
      --workers_;
    } else {
      start_worker_if_useful();
      if (!lacks_threads_ || workers_ > 0 || !find_work())
        changed_.wait_until(lock, arrived + kTick);
    }
    if (Clock::now() >= arrived + kTick) {
      ++events_;  // Time is an event too: a task may have become overdue.
      // Calls that are stuck on every worker must not hold back the results that they already gave.
      const bool all_in_user_code = !options_.consumer_helps && workers_ >= threads_;
      if (all_in_user_code && !worker_starting_ && find_work(Scope::downstream)) {
        start_worker(Scope::downstream);
      }
      break;
    }
  }
  consumer_ = Consumer::away;
  consumer_left_ = Clock::now();
  if (is_cancelled()) changed_.notify_all();
}

void Executor::start_thread(std::function<void()> body) {
  const Lock lock(mutex_);
  start_detached_thread([self = shared_from_this(), body = std::move(body)]() mutable {
    body();
    body = nullptr;
    const Lock lock(self->mutex_);
    --self->own_threads_;
    self->changed_.notify_all();
  });
  ++own_threads_;
}

void Executor::join(std::optional<std::chrono::milliseconds> patience) {
  Lock lock(mutex_);
  changed_.notify_all();
  called_.notify_all();
  const auto idle = [this] { return workers_ == 0 && own_threads_ == 0; };
  if (patience) {
    changed_.wait_for(lock, *patience, idle);
  } else {
    changed_.wait(lock, idle);
  }
}

}  // namespace feedmill
