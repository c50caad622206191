#include "feedmill/engine/iterator.h"

#include <oneapi/tbb/spin_mutex.h>

#include "feedmill/engine/epochs.h"
#include "feedmill/engine/node.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/stages.h"
#include "feedmill/engine/state.h"
#include "feedmill/runtime/process.h"

namespace feedmill {
namespace {

/// Plans each element alone, and makes only the stride's.
Producer strided_tasks(const std::shared_ptr<Cursor>& cursor, int64_t position, Stride stride) {
  return [=, next = position +
                    stride.offset](int64_t /*rows*/) mutable -> Poll<std::shared_ptr<Task>> {
    while (true) {
      Poll<Chunk> chunk = cursor->next(std::max<int64_t>(next - position, 1));
      if (!chunk) return chunk.reason();
      position += chunk->rows;
      if (position <= next) continue;
      next += stride.step;
      return {std::make_shared<BlockTask>(std::move(*chunk))};
    }
  };
}

}  // namespace

class Iterator::Reader {
 public:
  Reader(const Dataset& dataset, const IteratorOptions& options)
      : state_(take_start(dataset, options)),
        run_(std::make_shared<Run>(dataset, state_.drawn_seeds, options.peek)),
        patience_(options.patience),
        peeks_(options.peek) {
    const Stride stride = options.stride;
    if (stride.offset < 0 || stride.step < 1)
      throw argument_error("a stride's offset is 0 or more, and its step 1 or more");
    if (options.trace)
      dataset.node().for_each([&](const Node& node) { run_->meter_of(node)->is_traced = true; });
    const Pass pass{
        run_,        state_.epoch,
        state_.next, options.peek ? 1 : kNoLimit,
        {},          &dataset.node(),
        0,           {checked_add(state_.next.position, stride.offset), 1, stride.step}};
    CursorPtr cursor = dataset.open(pass);
    if (options.exclusive_memory) {
      cursor = mapped_cursor(pass, std::move(cursor), [](Block block, int64_t /*position*/) {
        block.make_exclusive();
        return block;
      });
    }
    window_ = std::make_unique<Window>(
        run_->executor(),
        stride.step == 1 && stride.offset == 0
            ? tasks_from<BlockTask>(std::move(cursor), kNoLimit)
            : strided_tasks(std::move(cursor), state_.next.position, stride),
        WindowOptions{.priority = 2 * Dataset::kMaxDepth,
                      .task_scale = pass.window_options().task_scale});
    run_->executor()->notify();
  }

  /// Its threads are in another process, and its locks may be held for ever.
  bool is_inherited() const { return generation_ != fork_generation(); }

  /// Gives nothing if `reused` now holds the next element.
  std::optional<NoValue> read_into(Element& reused) {
    check_not_inherited();
    std::unique_lock lock(mutex_);
    if (ended_) return NoValue::end;
    if (!window_) throw argument_error("the iterator is closed");
    if (row_ == block_.rows) {
      auto task = window_->take<BlockTask>();
      if (task.is_pending()) return NoValue::pending;
      if (task.is_end()) {
        ended_ = true;
        if (!peeks_) finish_epoch(run_->dataset(), state_.epoch);
        end_time_ = Clock::now();
        window_.reset();
        run_->session().close();
        return NoValue::end;
      }
      block_ = std::move((*task)->block);
      state_.next = std::move((*task)->chunk.start);
      row_ = 0;
    }
    if (++state_.next.position == count_ && !peeks_) finish_epoch(run_->dataset(), state_.epoch);
    block_.read_into(reused, row_++);
    if (row_ == block_.rows) block_ = {.rows = row_};  // The consumer may now be the only owner.
    return std::nullopt;
  }

  void wait() {
    check_not_inherited();
    const auto before = Clock::now();
    run_->executor()->wait();
    waited_ += (Clock::now() - before).count();
  }

  Stats stats() {
    check_not_inherited();
    using Seconds = std::chrono::duration<double>;
    const std::lock_guard lock(mutex_);
    return {stage_stats_of(*run_),
            Seconds((ended_ ? end_time_ : Clock::now()) - start_time_).count(),
            Seconds(Clock::duration(waited_)).count()};
  }

  uint64_t epoch() const { return state_.epoch; }

  std::string save() {
    check_not_inherited();
    if (run_->session().depends_on_outside_handles()) {
      throw argument_error(
          "save: the pipeline takes handles that were added outside it, and a restored run would "
          "not find them; add them in the pipeline, or use serialize_sparse");
    }
    const std::lock_guard lock(mutex_);
    return encode_state(state_, run_->dataset());
  }

  void close() {
    if (is_inherited()) return;
    run_->executor()->stop();
    {
      const std::lock_guard lock(mutex_);
      window_.reset();
      block_ = {};
    }
    run_->executor()->join(patience_);
    run_->session().close();
  }

 private:
  using Clock = std::chrono::steady_clock;

  void check_not_inherited() const {
    if (is_inherited()) {
      throw argument_error("the iterator was made before a fork; make a new one in this process");
    }
  }

  const int generation_ = fork_generation();
  State state_;
  const std::shared_ptr<Run> run_;
  const std::optional<std::chrono::milliseconds> patience_;
  const bool peeks_;
  const int64_t count_ = run_->dataset().count().at_hand();
  tbb::spin_mutex
      mutex_;  // It is taken for each element, and a std::mutex would double their cost.
  std::unique_ptr<Window> window_;
  Block block_;
  int64_t row_ = 0;
  bool ended_ = false;
  const Clock::time_point start_time_ = Clock::now();
  Clock::time_point end_time_;
  std::atomic<Clock::rep> waited_ = 0;
};

Iterator::Iterator(const Dataset& dataset, const IteratorOptions& options)
    : reader_(std::make_unique<Reader>(dataset, options)) {}

Iterator::Iterator(Iterator&& other) noexcept = default;

Iterator& Iterator::operator=(Iterator&& other) noexcept {
  Iterator replaced(std::move(other));
  std::swap(reader_, replaced.reader_);
  return *this;
}

Iterator::~Iterator() {
  if (!reader_) return;
  reader_->close();
  if (reader_->is_inherited()) std::ignore = reader_.release();
}

bool Iterator::read_into(Element& reused) {
  for (;; wait()) {
    const std::optional<NoValue> reason = reader_->read_into(reused);
    if (reason != NoValue::pending) return !reason;
  }
}

std::optional<Element> Iterator::next() {
  std::optional<Element> element(std::in_place);
  if (!read_into(*element)) element.reset();
  return element;
}

std::optional<NoValue> Iterator::try_read_into(Element& reused) {
  return reader_->read_into(reused);
}

void Iterator::wait() { reader_->wait(); }

uint64_t Iterator::epoch() const { return reader_->epoch(); }

std::string Iterator::save() const { return reader_->save(); }

Stats Iterator::stats() const { return reader_->stats(); }
void Iterator::close() { reader_->close(); }

}  // namespace feedmill
