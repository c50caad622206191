#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "feedmill/runtime/integers.h"
#include "feedmill/runtime/poll.h"

namespace feedmill {

class Executor;
class Pacer;
struct Meter;
struct WindowState;

/// A piece of parallel work that keeps its own result.
class Task {
 public:
  virtual ~Task() = default;
  /// Returns the bytes that the result holds.
  virtual int64_t run() = 0;
  /// The input rows that the task covers; at least 1.
  virtual int64_t rows() const = 0;
};

/// Makes the next task, of about the given rows. Calls come one at a time and must not block.
using Producer = std::function<Poll<std::shared_ptr<Task>>(int64_t rows)>;

struct WindowOptions {
  int priority = 0;                ///< Higher runs first; downstream windows have higher ones.
  int64_t max_running = kNoLimit;  ///< With 1, tasks run one at a time, in order.
  int64_t rows_ahead = 0;          ///< Keep this many rows ready, if the budget allows.
  int task_scale = 1;  ///< Tasks may take so many times the usual, if starting one costs much.
  std::shared_ptr<Pacer> pacer = {};
  std::shared_ptr<Meter> meter = {};  ///< Is charged for the producer and the tasks.
};

/// Runs a producer's tasks ahead of need, in parallel and inside the executor's memory budget, and
/// hands them back in order. Destroying it abandons running tasks without waiting for them.
class Window {
 public:
  Window(std::shared_ptr<Executor> executor, Producer producer, WindowOptions options);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  /// The oldest task, once it is done. If a task or the producer threw, that is rethrown in its
  /// turn and on every later call.
  template <class T>
  Poll<std::shared_ptr<T>> take() {
    auto task = take_task();
    if (!task) return task.reason();
    return std::static_pointer_cast<T>(std::move(*task));
  }

  /// The oldest task if it has been running for a noticeable time, else null.
  std::shared_ptr<Task> overdue_head() const;

 private:
  Poll<std::shared_ptr<Task>> take_task();

  std::shared_ptr<Executor> executor_;
  std::shared_ptr<WindowState> state_;
};

}  // namespace feedmill
