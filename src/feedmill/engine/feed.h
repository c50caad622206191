#pragma once

#include "feedmill/engine/node.h"

// For operators that read several inputs at once, each at its own pace.
namespace feedmill {

/// Consecutive rows of a chunk that other pieces may share. The chunk is made once.
class Piece {
 public:
  int64_t rows() const { return count_; }
  /// Called at most once.
  Block make() const { return shared_->make(begin_, count_); }

 private:
  friend class Feed;
  friend class Weave;
  std::shared_ptr<SharedChunk> shared_;
  int64_t begin_ = 0;
  int64_t count_ = 0;
};

/// An input that can be taken from in any amounts.
class Feed {
 public:
  Feed(CursorPtr cursor, Checkpoint from) : cursor_(std::move(cursor)), next_(std::move(from)) {}

  /// How many rows can be taken now. If there are none, this asks for `wanted`.
  Poll<int64_t> available(int64_t wanted);
  bool has_rows() const { return rest_.count_ > 0; }
  /// Requires that many to be available.
  Piece take(int64_t count);
  const Checkpoint& checkpoint() const { return next_; }

 private:
  friend class Weave;

  void advance(int64_t count);

  CursorPtr cursor_;
  Checkpoint next_;
  Piece rest_;
  uint64_t weave_ = 0;  // The last that took from this chunk, and the chunk's number in that.
  int64_t source_ = 0;
};

}  // namespace feedmill
