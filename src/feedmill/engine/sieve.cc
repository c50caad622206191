#include "feedmill/engine/sieve.h"

#include "feedmill/engine/run.h"
#include "feedmill/engine/stages.h"

namespace feedmill {
namespace {

class SieveCursor : public Cursor {
 public:
  SieveCursor(const Pass& pass, CursorPtr input, std::unique_ptr<Sieve> sieve)
      : Cursor(pass, pass.from.restart_position()),
        sieve_(std::move(sieve)),
        window_(std::in_place, pass.run->executor(),
                tasks_from<BlockTask>(std::move(input), kNoLimit), pass.window_options()) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    while (given_ == std::ssize(kept_)) {
      block_.reset();
      auto task = window_ ? window_->take<BlockTask>() : NoValue::end;
      if (!task) return task.reason();
      const auto anchor = std::make_shared<Anchor>(sieve_->state());
      anchor->position = position();
      anchor->inputs = {(*task)->chunk.start};
      anchor_ = anchor;
      block_ = std::make_shared<Block>(std::move((*task)->block));
      kept_.clear();
      given_ = 0;
      if (!sieve_->judge(*block_, anchor->inputs[0].position, position(), kept_)) window_.reset();
    }
    const auto rows =
        std::span(kept_).subspan(given_, std::min(max_rows, std::ssize(kept_) - given_));
    const int64_t count = std::ssize(rows);
    given_ += count;
    // A view of a few rows would keep all the others alive.
    if (rows.back() - rows.front() < count && 2 * std::ssize(kept_) > block_->rows)
      return Chunk::of(block_->slice(rows.front(), count), {.anchor = anchor_});
    std::vector<Range> ranges(count);
    for (int64_t i = 0; i < count; ++i) ranges[i] = {0, rows[i], 1};
    return Chunk{count, {.anchor = anchor_}, [block = block_, ranges = std::move(ranges)] {
                   return join(*block, ranges);
                 }};
  }

  std::unique_ptr<Sieve> sieve_;
  std::optional<Window> window_;
  std::shared_ptr<Block> block_;
  std::vector<int64_t> kept_;
  int64_t given_ = 0;
  std::shared_ptr<const Anchor> anchor_;
};

}  // namespace

CursorPtr sieve_cursor(const Pass& pass, CursorPtr input, std::unique_ptr<Sieve> sieve) {
  return std::make_unique<SieveCursor>(pass, std::move(input), std::move(sieve));
}

Array take_second(Block& pairs) {
  if (pairs.good_rows() == 0) return {};
  Array second = pairs.columns.child(1).leaf().stored().unrepeated().values;
  pairs.columns = pairs.columns.child(0);
  return second;
}

}  // namespace feedmill
