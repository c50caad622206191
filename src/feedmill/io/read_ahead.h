#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "feedmill/runtime/executor.h"
#include "feedmill/runtime/poll.h"

namespace feedmill {

/// Runs `job`, which may block but must not throw, on Boost.Asio's threads.
void run_on_io_threads(std::function<void()> job);

/// Calls a blocking reader on the I/O threads, until about a megabyte of its items is waiting.
/// `Item` has a member `int64_t nbytes()`.
template <class Item>
class ReadAhead {
 public:
  /// Gives nothing at the end. Must not throw, and should return soon once `stop` is requested.
  using Reader = std::function<std::optional<Item>(const std::stop_token& stop)>;

  ReadAhead(std::shared_ptr<Executor> executor, Reader reader)
      : shared_(std::make_shared<Shared>(std::move(executor), std::move(reader))) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() { shared_->stop.request_stop(); }

  Poll<Item> take() {
    const std::lock_guard lock(shared_->mutex);
    Poll<Item> result = shared_->ended ? NoValue::end : NoValue::pending;
    if (!shared_->items.empty()) {
      shared_->bytes -= shared_->items.front().nbytes();
      result = std::move(shared_->items.front());
      shared_->items.pop_front();
    }
    if (!shared_->reading && shared_->wants_more()) {
      run_on_io_threads([shared = shared_] { shared->read_until_full(); });
      shared_->reading = true;
    }
    return result;
  }

 private:
  struct Shared {
    Shared(std::shared_ptr<Executor> executor, Reader reader)
        : executor(std::move(executor)), reader(std::move(reader)) {}

    bool wants_more() const { return !ended && bytes < (1 << 20) && !stop.stop_requested(); }

    void read_until_full() {
      for (bool more = true; more; executor->notify()) {
        std::optional<Item> item = reader(stop.get_token());
        const std::lock_guard lock(mutex);
        ended = !item;
        if (item) bytes += items.emplace_back(std::move(*item)).nbytes();
        more = reading = wants_more();
      }
    }

    std::shared_ptr<Executor> executor;
    Reader reader;
    std::stop_source stop;
    std::mutex mutex;
    std::deque<Item> items;
    int64_t bytes = 0;
    bool reading = false;
    bool ended = false;
  };

  std::shared_ptr<Shared> shared_;
};

}  // namespace feedmill
