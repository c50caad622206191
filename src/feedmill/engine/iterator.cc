#include "feedmill/engine/iterator.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/stages.h"
#include "feedmill/engine/state.h"
#include "feedmill/runtime/process.h"

namespace feedmill {
namespace {

std::vector<uint64_t> seeds_drawn_at_build(const Node& last) {
  std::vector<uint64_t> seeds;
  last.for_each([&](const Node& node) {
    for (const Seed& seed : node.op.seeds) {
      if (seed.was_drawn) seeds.push_back(seed.value);
    }
  });
  return seeds;
}

/// Also moves the dataset on to the epoch after, with the same seeds.
State starting_state(const Dataset& dataset, const IteratorOptions& options) {
  State state;
  const std::vector<uint64_t> own_seeds = seeds_drawn_at_build(dataset.node());
  if (options.state) {
    state = decode_state(*options.state, dataset);
    if (state.drawn_seeds.size() != own_seeds.size()) throw data_error("the state lacks a seed");
    if (options.epoch.value_or(state.epoch) != state.epoch) {
      throw argument_error("epoch is {}, but the state is in epoch {}", *options.epoch,
                           state.epoch);
    }
  }
  Node::Start& next = dataset.node().next_start;
  const std::lock_guard lock(next.mutex);
  if (!options.state)
    state = {options.epoch.value_or(next.epoch), next.drawn_seeds.value_or(own_seeds)};
  if (!options.peek) {
    next.epoch = state.epoch + 1;
    next.drawn_seeds = state.drawn_seeds;
  }
  return state;
}

}  // namespace

class Iterator::Reader {
 public:
  Reader(const Dataset& dataset, const IteratorOptions& options)
      : state_(starting_state(dataset, options)),
        run_(std::make_shared<Run>(dataset, state_.drawn_seeds, options.peek)),
        patience_(options.patience) {
    const Pass pass{run_, state_.epoch,   state_.next, options.peek ? 1 : kNoLimit,
                    {},   &dataset.node()};
    CursorPtr cursor = dataset.open(pass);
    if (options.exclusive_memory) {
      cursor = mapped_cursor(pass, std::move(cursor), [](Block block, int64_t /*position*/) {
        block.make_exclusive();
        return block;
      });
    }
    window_ = std::make_unique<Window>(run_->executor(),
                                       tasks_from<BlockTask>(std::move(cursor), kNoLimit),
                                       WindowOptions{.priority = 2 * Dataset::kMaxDepth});
    run_->executor()->notify();
  }

  /// Its threads are in another process, and its locks may be held for ever.
  bool is_inherited() const { return generation_ != fork_generation(); }

  Poll<Element> try_next() {
    check_not_inherited();
    std::unique_lock lock(mutex_);
    if (ended_) return NoValue::end;
    if (!window_) throw argument_error("the iterator is closed");
    if (row_ == block_.rows) {
      auto task = window_->take<BlockTask>();
      if (task.is_pending()) return NoValue::pending;
      if (task.is_end()) {
        ended_ = true;
        end_time_ = Clock::now();
        window_.reset();
        run_->session().close();
        return NoValue::end;
      }
      block_ = std::move((*task)->block);
      state_.next = std::move((*task)->chunk.start);
      row_ = 0;
    }
    ++state_.next.position;
    Element element = block_.element(row_++);
    if (row_ == block_.rows) block_ = {.rows = row_};  // The consumer may now be the only owner.
    return element;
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
  std::mutex mutex_;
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

std::optional<Element> Iterator::next() {
  for (;; wait()) {
    Poll<Element> element = try_next();
    if (element) return std::move(*element);
    if (element.is_end()) return std::nullopt;
  }
}

Poll<Element> Iterator::try_next() { return reader_->try_next(); }

void Iterator::wait() { reader_->wait(); }

uint64_t Iterator::epoch() const { return reader_->epoch(); }

std::string Iterator::save() const { return reader_->save(); }

Stats Iterator::stats() const { return reader_->stats(); }
void Iterator::close() { reader_->close(); }

}  // namespace feedmill
