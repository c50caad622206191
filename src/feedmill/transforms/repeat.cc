#include "feedmill/transforms/repeat.h"

#include "feedmill/engine/node.h"
#include "feedmill/ops/checks.h"

namespace feedmill {
namespace {

constexpr int64_t kForever = -1;

struct RepeatProgress {
  int64_t finished_passes = 0;
};

/// The passes of an indexable input have one length, so any position is its own anchor.
Pass anchored(Pass pass, const Dataset& input) {
  const int64_t size = input.count().at_hand();
  if (!input.may_be_indexable() || size <= 0) return pass;
  const int64_t position = pass.from.position;
  pass.from.anchor = make_anchor(position, RepeatProgress{position / size}, {{position % size}});
  return pass;
}

class RepeatCursor : public Cursor {
 public:
  RepeatCursor(const Pass& pass, Dataset input, int64_t count)
      : Cursor(pass, pass.from.restart_position()),
        input_(std::move(input)),
        count_(count),
        progress_(pass.from.fields<RepeatProgress>()),
        start_(pass.from.input()) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    while (count_ == kForever || progress_.finished_passes < count_) {
      if (!cursor_) open_pass();
      Poll<Chunk> chunk = cursor_->next(max_rows);
      if (chunk) {
        is_empty_ = false;
        chunk->start.anchor = make_anchor(position(), progress_, {chunk->start});
      }
      if (!chunk.is_end()) return chunk;
      if (is_empty_ && count_ == kForever) break;
      ++progress_.finished_passes;
      cursor_.reset();
    }
    return NoValue::end;
  }

  void open_pass() {
    // Passes of successive epochs count on, so that two loops and repeat(2) see the same epochs.
    const uint64_t passes_per_epoch = count_ == kForever ? uint64_t{1} << 32 : count_;
    const Checkpoint start = std::exchange(start_, {});
    const int64_t wanted = std::min(pass().end - position(), kNoLimit - start.position);
    cursor_ = input_.open({pass().run,
                           pass().epoch * passes_per_epoch + progress_.finished_passes,
                           start,
                           start.position + wanted,
                           {},
                           nullptr,
                           0,
                           pass().share.moved(start.position - position())});
    is_empty_ = start.position == 0;
  }

  Dataset input_;
  int64_t count_;
  RepeatProgress progress_;
  Checkpoint start_;
  CursorPtr cursor_;
  bool is_empty_ = true;
};

/// Whether all passes are the same few rows, which are then better read as one selection.
bool is_short_and_fixed(const Dataset& input) {
  constexpr int64_t kShort = 256;
  const int64_t size = input.count().at_hand();
  return input.may_be_indexable() && size > 0 && size < kShort &&
         !input.node().any_of([](const Operator& op) { return !op.seeds.empty(); });
}

CursorPtr open_cycle(const Pass& pass, const Dataset& input, int64_t count) {
  const int64_t size = input.count().at_hand();
  return input.open(pass.selecting({count == kForever ? kNoLimit : saturating_multiply(size, count),
                                    [=](std::span<int64_t> positions) {
                                      for (int64_t& position : positions) position %= size;
                                    }}));
}

int64_t repeated_cardinality(int64_t elements, int64_t count) {
  if (elements == 0 || count == 0) return 0;
  if (elements == kUnknownCardinality) return count == kForever ? kInfiniteCardinality : elements;
  if (elements == kInfiniteCardinality || count == kForever) return kInfiniteCardinality;
  const int64_t total = saturating_multiply(elements, count);
  return total == kNoLimit ? kUnknownCardinality : total;
}

}  // namespace

Transform repeat(int64_t count) {
  with_context("repeat", [&] { expect_at_least(count, kForever, "count"); });
  return [=](const Dataset& input) {
    const int64_t passes = input.count().at_hand() == 0 ? 0 : count;
    return Dataset({
        .name = "repeat",
        .arguments = std::to_string(count),
        .inputs = {input},
        .cardinality = input.count().then(
            [=](int64_t elements) { return repeated_cardinality(elements, count); }),
        .open = [=, is_cycle = is_short_and_fixed(input)](const Pass& pass) -> CursorPtr {
          if (is_cycle) return open_cycle(pass, input, passes);
          return std::make_unique<RepeatCursor>(anchored(pass, input), input, passes);
        },
        .fuses = true,
        .mixes_epochs = true,
        .passes_share = true,
        .fields_read = same_fields,
    });
  };
}

}  // namespace feedmill
