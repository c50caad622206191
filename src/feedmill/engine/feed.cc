#include "feedmill/engine/feed.h"

namespace feedmill {

Poll<int64_t> Feed::available(int64_t wanted) {
  if (rest_.count_ > 0) return rest_.count_;
  Poll<Chunk> chunk = cursor_ ? cursor_->next(wanted) : NoValue::end;
  if (chunk.is_end()) cursor_.reset();
  if (!chunk) return chunk.reason();
  next_ = chunk->start;
  weave_ = 0;
  rest_.begin_ = 0;
  rest_.count_ = chunk->rows;
  rest_.shared_ = std::make_shared<SharedChunk>(std::move(*chunk));
  return rest_.count_;
}

Piece Feed::take(int64_t count) {
  Piece piece = rest_;
  piece.count_ = count;
  advance(count);
  return piece;
}

void Feed::advance(int64_t count) {
  rest_.begin_ += count;
  rest_.count_ -= count;
  next_.position += count;
  if (rest_.count_ == 0) rest_.shared_.reset();
}

}  // namespace feedmill
