#include "feedmill/engine/cursor.h"

#include "feedmill/engine/run.h"

namespace feedmill {

Chunk Chunk::of(Block block, Checkpoint start) {
  const int64_t rows = block.rows;
  return {rows, std::move(start),
          [block = std::move(block)]() mutable { return std::move(block); }};
}

Chunk Chunk::split_off(int64_t count) {
  const auto whole = std::make_shared<SharedChunk>(Chunk{rows, {}, std::move(make)});
  const int64_t others = std::exchange(rows, count) - count;
  make = [=] { return whole->make(0, count); };
  return {
      others, {start.position + count, start.anchor}, [=] { return whole->make(count, others); }};
}

Block SharedChunk::make(int64_t begin, int64_t count) {
  if (count == chunk_.rows) return std::exchange(chunk_.make, nullptr)();
  const std::lock_guard lock(mutex_);
  if (chunk_.make) block_ = std::exchange(chunk_.make, nullptr)();
  return block_.slice(begin, count);
}

Block HeldBlock::take(int64_t max_rows) {
  const int64_t rows = std::min(max_rows, block_.rows - given_);
  if (rows == block_.rows) return std::exchange(block_, {});
  Block part = block_.slice(std::exchange(given_, given_ + rows), rows);
  if (is_empty()) *this = {};
  return part;
}

bool Cursor::is_cancelled() const { return pass_.run->executor()->is_cancelled(); }

Poll<Chunk> Cursor::next(int64_t max_rows) {
  constexpr int kChunksDroppedAtOnce = 8;
  if (const int64_t block_rows = pass_.run->executor()->options().block_rows; block_rows > 0) {
    max_rows = std::min(max_rows, block_rows);
  }
  for (int dropped = 0; !is_cancelled(); ++dropped) {
    // A long way to the start is gone in stretches, since the consumer's thread may be the one
    // here.
    if (dropped == kChunksDroppedAtOnce) return pass_.run->executor()->notify(), NoValue::pending;
    if (std::max(position_, pass_.from.position) >= pass_.end) return NoValue::end;
    const int64_t to_drop = pass_.from.position - position_;
    Poll<Chunk> chunk = produce(to_drop > 0 ? to_drop : std::min(max_rows, pass_.end - position_));
    if (chunk.is_end() && to_drop > pass_.overshoot) {
      throw data_error("{} ended after {} elements, but the state was saved after {}",
                       pass_.operator_name(), position_, pass_.from.position);
    }
    if (!chunk) return chunk;
    chunk->start.position = std::exchange(position_, position_ + chunk->rows);
    if (to_drop <= 0) return chunk;
  }
  return NoValue::pending;
}

}  // namespace feedmill
