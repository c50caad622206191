#include "feedmill/transforms/grouping.h"

#include "feedmill/engine/failures.h"
#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/checks.h"

namespace feedmill {
namespace {

Block make_all(std::vector<Chunk>& chunks) {
  std::vector<Block> blocks;
  blocks.reserve(chunks.size());
  for (Chunk& chunk : chunks) blocks.push_back(std::exchange(chunk.make, nullptr)());
  return concatenate(std::move(blocks));
}

Pass input_pass(Pass pass, int64_t size) {
  pass.from.position = saturating_multiply(pass.from.position, size);
  pass.overshoot = saturating_multiply(std::min(pass.overshoot, kNoLimit - 1) + 1, size) - 1;
  pass.end = saturating_multiply(pass.end, size);
  pass.share = pass.share.of_rows(size);
  return pass;
}

class GroupingCursor : public Cursor {
 public:
  GroupingCursor(const Pass& pass, const Dataset& input, const Grouping& grouping)
      : Cursor(pass), grouping_(grouping), input_(input.open(input_pass(pass, grouping.size))) {}

 private:
  Poll<Chunk> produce(int64_t max_groups) override {
    const int64_t size = grouping_.size;
    while (!ended_ && (held_rows_ == 0 || held_rows_ % size != 0)) {
      Poll<Chunk> chunk = input_->next(held_rows_ == 0 ? saturating_multiply(max_groups, size)
                                                       : size - held_rows_ % size);
      if (chunk.is_pending() && held_rows_ < size) return NoValue::pending;
      ended_ = chunk.is_end();
      if (!chunk) break;
      held_rows_ += held_.emplace_back(std::move(*chunk)).rows;
    }
    const bool keep_short = ended_ && !grouping_.drop_remainder;
    const int64_t whole = keep_short ? held_rows_ : held_rows_ - held_rows_ % size;
    if (whole == 0) return error_in_remainder();

    const int64_t rows = std::min(whole, saturating_multiply(max_groups, size));
    std::vector<Chunk> chunks = release(rows);
    const Checkpoint start = chunks[0].start;
    return Chunk{divide_rounding_up(rows, size), start,
                 [pass = pass(), grouping = &grouping_, chunks = std::move(chunks)]() mutable {
                   const int64_t position = chunks[0].start.position;
                   return apply_to_good_rows(
                       pass, make_all(chunks), position, grouping->size,
                       [&](const Block& good, int64_t) {
                         const Layout groups = groups_of(grouping->size, good.rows);
                         return Block{groups.rows(), grouping->combine(good.columns, groups)};
                       });
                 }};
  }

  /// The first `rows` of the rows held.
  std::vector<Chunk> release(int64_t rows) {
    held_rows_ -= rows;
    size_t count = 0;
    while (rows > 0) rows -= held_[count++].rows;
    std::vector<Chunk> rest;
    if (rows < 0) rest.push_back(held_[count - 1].split_off(held_[count - 1].rows + rows));
    std::move(held_.begin() + static_cast<int64_t>(count), held_.end(), std::back_inserter(rest));
    held_.resize(count);
    return std::exchange(held_, std::move(rest));
  }

  /// Dropping the last rows must not turn an error among them, such as a cut-off file, into an end.
  Poll<Chunk> error_in_remainder() {
    if (held_rows_ == 0) return NoValue::end;
    std::vector<Chunk> chunks = release(held_rows_);
    const std::exception_ptr error = first_real_failure(make_all(chunks));
    if (!error) return NoValue::end;
    return Chunk::of(Block::failed(error), chunks[0].start);
  }

  const Grouping& grouping_;
  CursorPtr input_;
  std::vector<Chunk> held_;
  int64_t held_rows_ = 0;
  bool ended_ = false;
};

}  // namespace

ElementSpec batched_spec(const ElementSpec& input, int64_t batch_dimension) {
  return input.map([&](const Spec& leaf) { return stacked_spec(leaf, batch_dimension); });
}

Columns batched(const Columns& rows, const Layout& groups) {
  return rows.map_named([&](const Column& column, size_t) { return stack_rows(column, groups); });
}

Dataset grouped(const Dataset& input, Grouping grouping) {
  const auto shared = std::make_shared<const Grouping>(std::move(grouping));
  const int64_t size = shared->size;
  const bool drop = shared->drop_remainder;
  with_context(shared->name, [&] { expect_at_least(size, 1, "batch_size"); });
  const auto groups = [=](int64_t count) {
    return count < 0 ? count : (drop ? count / size : divide_rounding_up(count, size));
  };
  return Dataset({
      .name = shared->name,
      .arguments = fmt::format("{} {} {}", size, drop, shared->arguments),
      .inputs = {input},
      .spec = [=](const ElementSpec& spec) { return shared->spec(spec, drop ? size : kUnknown); },
      .cardinality = input.count().then(groups),
      .open =
          [=](const Pass& pass) { return std::make_unique<GroupingCursor>(pass, input, *shared); },
      .fuses = true,
      .passes_share = true,
      .batch_size = size,
      .fields_read = shared->treats_fields_alike ? same_fields : nullptr,
  });
}

}  // namespace feedmill
