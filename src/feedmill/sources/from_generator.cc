#include "feedmill/sources/from_generator.h"

#include <condition_variable>
#include <deque>

#include "feedmill/engine/failures.h"
#include "feedmill/engine/node.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/signature.h"

namespace feedmill {
namespace {

using Start = std::function<Generator(std::stop_token)>;

/// Hands elements from the generator's thread to the cursor, as soon as each exists.
class Queue {
 public:
  explicit Queue(std::shared_ptr<Executor> executor) : executor_(std::move(executor)) {}

  /// Returns whether there is room for more.
  bool push(Outcome outcome) {
    std::unique_lock lock(mutex_);
    bytes_ += outcome.element.nbytes();
    items_.push_back(std::move(outcome));
    const bool has_room = std::ssize(items_) < kMaxItems && bytes_ < kMaxBytes;
    wake_reader(lock);
    return has_room;
  }

  /// With an error if the generator could not be run at all.
  void finish(std::exception_ptr error) {
    std::unique_lock lock(mutex_);
    error_ = std::move(error);
    finished_ = true;
    wake_reader(lock);
  }

  /// Returns false if `stop` is requested first.
  bool wait_for_room(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    return drained_.wait(lock, stop, [this] { return is_drained(); }) && !stop.stop_requested();
  }

  Poll<std::vector<Outcome>> pop(int64_t max_count) {
    const std::lock_guard lock(mutex_);
    reader_waits_ = items_.empty();
    if (items_.empty() && error_) std::rethrow_exception(error_);
    if (items_.empty()) return finished_ ? NoValue::end : NoValue::pending;
    std::vector<Outcome> taken;
    for (; !items_.empty() && std::ssize(taken) < max_count; items_.pop_front()) {
      bytes_ -= taken.emplace_back(std::move(items_.front())).element.nbytes();
    }
    if (is_drained()) drained_.notify_one();
    return taken;
  }

 private:
  static constexpr int64_t kMaxItems = 1024;
  static constexpr int64_t kMaxBytes = 1 << 20;

  bool is_drained() const { return std::ssize(items_) <= kMaxItems / 2 && bytes_ <= kMaxBytes / 2; }

  void wake_reader(std::unique_lock<std::mutex>& lock) {
    if (!std::exchange(reader_waits_, false)) return;
    lock.unlock();
    executor_->notify();
  }

  std::shared_ptr<Executor> executor_;
  std::mutex mutex_;
  std::condition_variable_any drained_;
  std::deque<Outcome> items_;
  int64_t bytes_ = 0;
  bool reader_waits_ = false;
  bool finished_ = false;
  std::exception_ptr error_;
};

void generate(const Pass& pass, const Start& start, const CallScope& scope, Queue& queue,
              const std::stop_token& stop) {
  Generator next;
  int64_t position = 0;
  bool ended = false;
  const auto fill_queue = [&] {
    const Meter::Scope charged(pass.meter().get(), /*may_block=*/true);
    if (!next) next = start(stop);
    for (bool has_room = true; has_room && !stop.stop_requested(); ++position) {
      Outcome outcome;
      try {
        std::optional<Element> element = position < pass.end ? next() : std::nullopt;
        ended = !element;
        if (ended) return;
        outcome.element = std::move(*element);
      } catch (...) {
        outcome.error = blame_current_exception(pass, position);
      }
      has_room = queue.push(std::move(outcome));
    }
  };
  try {
    while (!ended && queue.wait_for_room(stop)) run_in(scope, fill_queue);
    run_in(scope, [&] { next = nullptr; });
    queue.finish(nullptr);
  } catch (...) {
    queue.finish(blame_current_exception(pass, position));
  }
}

class GeneratorCursor : public Cursor {
 public:
  GeneratorCursor(const Pass& pass, const Start& start, const CallScope& scope)
      : Cursor(pass, 0), queue_(std::make_shared<Queue>(pass.run->executor())) {
    pass.run->executor()->start_thread([=, queue = queue_, stop = stop_.get_token()] {
      generate(pass, start, scope, *queue, stop);
    });
  }
  ~GeneratorCursor() override { stop_.request_stop(); }

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    auto outcomes = queue_->pop(max_rows);
    if (!outcomes) return outcomes.reason();
    pass().node->op.signature->observe(*outcomes);
    const int64_t rows = std::ssize(*outcomes);
    return Chunk{
        rows, {}, [pass = pass(), position = position(), all = std::move(*outcomes)]() mutable {
          return pass.node->op.signature->pack(all, pass, position, nullptr);
        }};
  }

  std::shared_ptr<Queue> queue_;
  std::stop_source stop_;
};

}  // namespace

Dataset from_generator(Start start, const GeneratorOptions& options) {
  return Dataset({
      .name = "from_generator",
      .signature = std::make_shared<Signature>(options.output_signature),
      .open =
          [start = std::move(start), scope = options.scope](const Pass& pass) {
            return std::make_unique<GeneratorCursor>(pass, start, scope);
          },
      .streams = true,
      .needs_version = true,
  });
}

}  // namespace feedmill
