#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "feedmill/io/io_threads.h"
#include "feedmill/runtime/executor.h"
#include "feedmill/runtime/poll.h"

namespace feedmill {

/// How many parts are read at once. It grows as parts end, which small ones do soon.
struct Width {
  int64_t now;
  int64_t most = now;
};

/// Reads the parts of a source, such as its files, on the I/O threads: several at once, and each
/// until enough of its items are waiting. Gives the items in order. `Item` has the members
/// `int64_t nbytes()` and `int64_t room`, the bytes of its part that may wait. It may have a
/// `relay` too: a function that `take` then polls for items in its place. Its part's reader rests
/// until that ends.
template <class Item>
class ReadAhead {
 public:
  /// Gives nothing at the part's end. Must not throw, and should return soon once `stop` is
  /// requested.
  using Reader = std::function<std::optional<Item>(const std::stop_token& stop)>;

  /// Reads the parts from `first` up to `end`, several at once. `start` must not block.
  ReadAhead(std::shared_ptr<Executor> executor, int64_t first, int64_t end, Width width,
            std::function<Reader(int64_t part)> start)
      : shared_(new Shared{std::move(executor), first, end, width, std::move(start)}) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() { shared_->stop.request_stop(); }

  Poll<Item> take() {
    if (relay_) {
      Poll<Item> item = relay_();
      if (!item.is_end()) return item;
      relay_ = nullptr;
      const std::lock_guard lock(shared_->mutex);
      shared_->parts.front().is_claimed = false;
    }
    Poll<Item> item = take_read();
    if (item) relay_ = relay_of(*item);
    return relay_ ? take() : std::move(item);
  }

 private:
  using Relay = std::function<Poll<Item>()>;

  static Relay relay_of(const Item& item) {
    if constexpr (requires { item.relay; }) return item.relay;
    return nullptr;
  }

  Poll<Item> take_read() {
    Shared& shared = *shared_;
    const std::lock_guard lock(shared.mutex);
    auto& parts = shared.parts;
    while (!parts.empty() && !parts.front().reader && parts.front().items.empty())
      parts.pop_front();
    Poll<Item> result =
        parts.empty() && shared.next >= shared.end ? NoValue::end : NoValue::pending;
    if (!parts.empty() && !parts.front().items.empty()) {
      Part& part = parts.front();
      part.bytes -= part.items.front().nbytes();
      if (!part.reader) shared.finished_bytes -= part.items.front().nbytes();
      result = std::move(part.items.front());
      part.items.pop_front();
    }
    shared.start_jobs();
    return result;
  }

  struct Part {
    Reader reader;  // Null once the part has been read.
    std::deque<Item> items = {};
    int64_t bytes = 0;
    int64_t room = 1;
    bool is_claimed = false;
  };

  struct Shared : std::enable_shared_from_this<Shared> {
    Shared(std::shared_ptr<Executor> executor, int64_t first, int64_t end, Width width,
           std::function<Reader(int64_t)> start)
        : executor(std::move(executor)),
          next(first),
          end(end),
          width(width),
          start(std::move(start)) {}

    /// A part to read, once there is room for a good stretch of it: waking a thread costs too.
    Part* claim(bool is_awake) {
      constexpr int64_t kFinishedBytes = 1 << 20;
      if (stop.stop_requested()) return nullptr;
      const int64_t slack = is_awake ? 1 : 2;
      for (Part* part : unfinished) {
        if (!part->is_claimed && slack * part->bytes <= part->room)
          return part->is_claimed = true, part;
      }
      if (next >= end || std::ssize(unfinished) >= width.now ||
          slack * finished_bytes > width.now * kFinishedBytes)
        return nullptr;
      return unfinished.emplace_back(
          &parts.emplace_back(Part{.reader = start(next++), .is_claimed = true}));
    }

    void start_jobs() {
      while (Part* part = claim(false))
        run_on_io_threads([part, self = this->shared_from_this()] { self->work(part); });
    }

    void work(Part* part) {
      while (part != nullptr) {
        std::optional<Item> item = part->reader(stop.get_token());
        Reader finished;  // Closes its file outside the lock.
        std::unique_lock lock(mutex);
        const bool was_awaited = part->items.empty() && part == unfinished.front();
        part->is_claimed = item && relay_of(*item);
        if (item) {
          part->room = item->room;
          part->bytes += part->items.emplace_back(std::move(*item)).nbytes();
        } else {
          finished = std::exchange(part->reader, nullptr);
          finished_bytes += part->bytes;
          std::erase(unfinished, part);
          width.now = std::min(width.now + 2, width.most);
        }
        const bool has_ended = !item;
        part = claim(true);
        if (has_ended) start_jobs();
        lock.unlock();
        if (was_awaited) executor->notify();
      }
    }

    const std::shared_ptr<Executor> executor;
    int64_t next;
    const int64_t end;
    Width width;
    const std::function<Reader(int64_t)> start;
    std::stop_source stop;
    std::mutex mutex;
    std::deque<Part> parts;
    std::vector<Part*> unfinished;
    int64_t finished_bytes = 0;
  };

  std::shared_ptr<Shared> shared_;
  Relay relay_;
};

}  // namespace feedmill
