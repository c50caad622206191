#include "feedmill/sources/from_generator.h"

#include <condition_variable>

#include "feedmill/engine/failures.h"
#include "feedmill/engine/node.h"
#include "feedmill/engine/results.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/signature.h"

namespace feedmill {
namespace {

using Start = std::function<Generator(std::stop_token)>;

/// Hands elements from the generator's thread to the cursor, as soon as each exists.
class Queue {
 public:
  explicit Queue(const Pass& pass)
      : executor_(pass.run->executor()), results_(pass, 0, kUsualRows) {}

  /// Takes an element, or the error in its place. Returns whether there is room for more.
  bool push(Element& element, std::exception_ptr error) {
    std::unique_lock lock(mutex_);
    error ? results_.add_failure(std::move(error)) : results_.add(element);
    const bool has_room = !is_full();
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
    return drained_.wait(lock, stop, [this] { return !is_full(); }) && !stop.stop_requested();
  }

  Poll<Block> pop() {
    const std::lock_guard lock(mutex_);
    reader_waits_ = results_.rows() == 0;
    if (reader_waits_ && error_) std::rethrow_exception(error_);
    if (reader_waits_) return finished_ ? NoValue::end : NoValue::pending;
    drained_.notify_one();
    return results_.take();
  }

 private:
  static constexpr int64_t kUsualRows = 64;
  static constexpr int64_t kMaxRows = 512;
  static constexpr int64_t kMaxBytes = 1 << 20;

  bool is_full() const { return results_.rows() >= kMaxRows || results_.nbytes() >= kMaxBytes; }

  void wake_reader(std::unique_lock<std::mutex>& lock) {
    if (!std::exchange(reader_waits_, false)) return;
    lock.unlock();
    executor_->notify();
  }

  std::shared_ptr<Executor> executor_;
  std::mutex mutex_;
  std::condition_variable_any drained_;
  Results results_;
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
    const Meter::Scope charged(pass.meter().get(), /*may_block=*/true, /*is_serial=*/true);
    if (!next) next = start(stop);
    for (bool has_room = true; has_room && !stop.stop_requested(); ++position) {
      std::optional<Element> element(std::in_place);
      std::exception_ptr error;
      try {
        element = position < pass.end ? next() : std::nullopt;
      } catch (...) {
        error = blame_current_exception(pass, position);
      }
      ended = !element;
      if (ended) return;
      has_room = queue.push(*element, std::move(error));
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
      : Cursor(pass, 0), queue_(std::make_shared<Queue>(pass)) {
    pass.run->executor()->start_thread([=, queue = queue_, stop = stop_.get_token()] {
      generate(pass, start, scope, *queue, stop);
    });
  }
  ~GeneratorCursor() override { stop_.request_stop(); }

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    if (held_.is_empty()) {
      Poll<Block> block = queue_->pop();
      if (!block) return block.reason();
      held_ = HeldBlock(std::move(*block));
    }
    return Chunk::of(held_.take(max_rows));
  }

  std::shared_ptr<Queue> queue_;
  HeldBlock held_;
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
