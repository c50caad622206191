#include "feedmill/transforms/skip.h"

#include "feedmill/engine/run.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/checks.h"

namespace feedmill {
namespace {

void check_not_reshuffled(const Node& node) {
  if (node.op.reshuffles) {
    throw argument_error(
        "skip: the {} before it has a new order in each epoch, so what is skipped now is read in "
        "the next; use split for fixed, disjoint parts",
        node.op.name);
  }
  if (node.op.mixes_epochs) return;
  for (const Dataset& input : node.op.inputs) check_not_reshuffled(input.node());
}

/// Seeks past the first rows, or makes and drops them if all work is demanded.
class SeekingCursor : public Cursor {
 public:
  SeekingCursor(const Pass& pass, const Dataset& input, int64_t count) : Cursor(pass) {
    const auto shifted = [=](int64_t position) {
      return std::min(position, kNoLimit - count) + count;
    };
    Pass own = pass;
    own.from.position = shifted(pass.from.position);
    own.end = shifted(pass.end);
    own.overshoot = shifted(pass.overshoot);
    if (pass.from.position == 0 && !pass.run->optimizes())
      to_make_ = std::exchange(own.from.position, 0);
    input_ = input.open(own);
  }

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    while (to_make_ > 0) {
      Poll<Chunk> chunk = input_->next(1);
      if (!chunk) return chunk;
      chunk->make();
      --to_make_;
    }
    return input_->next(max_rows);
  }

  CursorPtr input_;
  int64_t to_make_ = 0;
};

CursorPtr open_rest(const Pass& pass, const Dataset& input, int64_t count, bool may_seek) {
  if (pass.selection) {
    return input.open(pass.selecting({0, [=](std::span<int64_t> positions) {
                                        for (int64_t& position : positions) position += count;
                                      }}));
  }
  if (may_seek) return std::make_unique<SeekingCursor>(pass, input, count);
  return reshaping_cursor(
      pass, input.open(pass.restarted_input()), [=](Block block, int64_t position) {
        return position >= count ? block : share_of(std::move(block), [&](int64_t row) {
          return position + row >= count;
        });
      });
}

}  // namespace

Transform skip(int64_t count) {
  with_context("skip", [&] { expect_at_least(count, -1, "count"); });
  return [=](const Dataset& input) {
    if (count > 0) check_not_reshuffled(input.node());
    const auto rest = [=](int64_t elements) {
      return count < 0 ? 0 : elements < 0 ? elements : std::max<int64_t>(elements - count, 0);
    };
    const bool may_seek = !input.node().any_of(
        [](const Operator& op) { return op.streams || op.nests || !op.store_uses.empty(); });
    return Dataset({
        .name = "skip",
        .arguments = std::to_string(count),
        .inputs = {input},
        .cardinality = input.count().then(rest),
        .indexable = input.may_be_indexable(),
        .open =
            [=](Pass pass) {
              if (count < 0) pass.end = 0;
              return count <= 0 ? input.open(pass) : open_rest(pass, input, count, may_seek);
            },
        .fuses = may_seek,
        .picks_indices = may_seek,
        .fields_read = same_fields,
    });
  };
}

}  // namespace feedmill
