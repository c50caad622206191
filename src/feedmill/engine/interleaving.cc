#include "feedmill/engine/interleaving.h"

#include <deque>

#include "feedmill/engine/failures.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/signature.h"
#include "feedmill/engine/stages.h"
#include "feedmill/engine/weave.h"
#include "feedmill/ops/random/hash.h"

namespace feedmill {
namespace {

constexpr int64_t kMaxCycleLength = 1024;
/// Datasets that are opened before their turn, so that files are read ahead.
constexpr size_t kOpenedEarly = 2;

/// Its chunks keep the nested run alive, which those of a pipeline's own cursors need not.
class NestedCursor : public Cursor {
 public:
  explicit NestedCursor(const Pass& pass) : Cursor(pass), own_(pass.run->dataset().open(pass)) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    Poll<Chunk> chunk = own_->next(max_rows);
    if (chunk)
      chunk->make = [held = std::pair(pass().run, std::move(chunk->make))] {
        return held.second();
      };
    return chunk;
  }

  CursorPtr own_;
};

/// One element of the input: the feed of its dataset, or why there is none.
struct Source {
  Checkpoint place;
  std::optional<Feed> feed = {};
  std::exception_ptr error = {};
};

/// Its anchor has the turn, the rows given in it, the next input position, and for each slot 1 plus
/// the input position of its dataset, or 0. Its inputs are the oldest of those, and each slot's.
class InterleavingCursor : public WeavingCursor {
 public:
  InterleavingCursor(const Pass& pass, DatasetFunction open, int64_t cycle_length,
                     int64_t block_length)
      : WeavingCursor(pass, pass.from.restart_position()),
        dataset_of_(std::move(open)),
        block_length_(block_length),
        slots_(cycle_length),
        saved_(pass.from.words(3 + cycle_length)),
        turn_(saved_[0] % cycle_length),
        given_(saved_[1] % block_length),
        start_(pass.from.input(0, 1 + cycle_length)) {
    const Pass own = pass.unbounded_from(start_);
    input_ = read_ahead_cursor(own, pass.node->op.inputs[0].open(own), pass.window_options());
  }

 private:
  int64_t next_to_read() const { return start_.position + row_; }

  /// Whether the input's next element is in `block_`.
  Poll<bool> has_input() {
    if (row_ < block_.rows) return true;
    Poll<Chunk> chunk = input_->next(kNoLimit);
    if (!chunk) return chunk.reason();
    start_ = chunk->start;
    block_ = chunk->make();
    row_ = 0;
    return true;
  }

  Source open_next(const Checkpoint& from) {
    Source source{{next_to_read(), start_.anchor}};
    const int64_t row = row_++;
    source.error = block_.error_at(row);
    if (source.error) return source;
    try {
      const Element element = block_.element(row);
      const Dataset dataset = dataset_of_(element);
      const auto position = static_cast<uint64_t>(source.place.position);
      const auto run = std::make_shared<Run>(
          pass(), dataset, std::make_shared<Element>(element),
          RandomStream(pass().seeds()[0], Purpose::nested_seeds, 0).at(position));
      const uint64_t epoch = RandomStream(0, Purpose::nested_epoch, pass().epoch).bits(position);
      source.feed.emplace(
          std::make_unique<NestedCursor>(Pass{run, epoch, from, kNoLimit, {}, &dataset.node()}),
          from);
    } catch (...) {
      source.error = blame_current_exception(pass(), source.place.position, block_.origin_at(row));
    }
    return source;
  }

  /// Opens the datasets that were open when the state was saved.
  std::optional<NoValue> restore() {
    while (next_to_read() < saved_[2]) {
      const Poll<bool> more = has_input();
      if (more.is_end()) throw misfit_state();
      if (!more) return NoValue::pending;
      const size_t slot =
          std::find(saved_.begin() + 3, saved_.end(), next_to_read() + 1) - saved_.begin() - 3;
      if (slot >= slots_.size()) {
        ++row_;
        continue;
      }
      slots_[slot] = open_next(pass().from.input(1 + slot, 1 + slots_.size()));
      if (slots_[slot]->error) std::rethrow_exception(slots_[slot]->error);
      ++open_;
    }
    is_restored_ = true;
    return std::nullopt;
  }

  void end_turn() {
    turn_ = turn_ + 1 == std::ssize(slots_) ? 0 : turn_ + 1;
    given_ = 0;
  }

  std::optional<NoValue> fill_slot(Weave& weave) {
    Poll<bool> more = true;
    while (early_.size() <= kOpenedEarly && (more = has_input())) early_.push_back(open_next({}));
    if (early_.empty()) {
      if (more.is_pending() || open_ == 0) return more.reason();
      end_turn();
      return std::nullopt;
    }
    if (early_.front().error) {
      weave.add_failure(early_.front().error);
    } else {
      slots_[turn_] = std::move(early_.front());
      ++open_;
    }
    early_.pop_front();
    return std::nullopt;
  }

  std::optional<NoValue> step(Weave& weave, int64_t room, int64_t chunk_rows) override {
    if (!is_restored_) return restore();
    if (!slots_[turn_]) return fill_slot(weave);
    Feed& feed = *slots_[turn_]->feed;
    const bool is_alone = slots_.size() == 1;
    Poll<int64_t> rows =
        feed.available(is_alone ? room
                                : divide_rounding_up(std::min(room, chunk_rows),
                                                     early_.empty() ? open_ : std::ssize(slots_)));
    if (rows.is_pending()) return NoValue::pending;
    if (rows.is_end()) {
      slots_[turn_].reset();
      --open_;
      end_turn();
      return std::nullopt;
    }
    const int64_t count = std::min({*rows, room, is_alone ? room : block_length_ - given_});
    weave.add(feed, count);
    given_ += count;
    if (given_ >= block_length_) end_turn();
    return std::nullopt;
  }

  Anchor state() const override {
    if (!is_restored_ && pass().from.anchor) return *pass().from.anchor;
    const Checkpoint next =
        early_.empty() ? Checkpoint{next_to_read(), start_.anchor} : early_.front().place;
    Anchor anchor{0, {turn_, given_, next.position}, {next}};
    for (const std::optional<Source>& slot : slots_) {
      anchor.fields.push_back(slot ? slot->place.position + 1 : 0);
      anchor.inputs.push_back(slot ? slot->feed->checkpoint() : Checkpoint());
      if (slot && slot->place.position < anchor.inputs[0].position) anchor.inputs[0] = slot->place;
    }
    return anchor;
  }

  DatasetFunction dataset_of_;
  int64_t block_length_;
  std::vector<std::optional<Source>> slots_;
  std::vector<int64_t> saved_;
  int64_t turn_;
  int64_t given_;
  int64_t open_ = 0;
  bool is_restored_ = false;
  std::deque<Source> early_;
  CursorPtr input_;
  Checkpoint start_;  // Of `block_`.
  Block block_;
  int64_t row_ = 0;
};

}  // namespace

Dataset interleaving(Operator op, DatasetFunction open, int64_t cycle_length,
                     int64_t block_length) {
  if (cycle_length < 1 || cycle_length > kMaxCycleLength)
    throw argument_error("{}: cycle_length must be from 1 to {}, not {}", op.name, kMaxCycleLength,
                         cycle_length);
  if (block_length < 1)
    throw argument_error("{}: block_length must be at least 1, not {}", op.name, block_length);
  op.arguments += fmt::format("{} {}", cycle_length, block_length);
  op.seeds = {Seed::given_or_drawn({})};
  op.reads_values = op.runs_user_code = op.nests = op.regroups = true;
  op.open = [=, open = std::move(open)](const Pass& pass) {
    return std::make_unique<InterleavingCursor>(pass, open, cycle_length, block_length);
  };
  return Dataset(std::move(op));
}

}  // namespace feedmill
