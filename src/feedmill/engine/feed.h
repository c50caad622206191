#pragma once

#include <mutex>

#include "feedmill/engine/node.h"

// For operators that read several inputs at once, each at its own pace.
namespace feedmill {

/// Consecutive rows of a chunk that other pieces may share. The chunk is made once.
class Piece {
 public:
  int64_t rows() const { return count_; }
  /// Called at most once.
  Block make() const;

 private:
  friend class Feed;
  friend class Weave;
  struct Shared {
    Chunk chunk;
    std::once_flag made = {};
    Block block = {};
    const Block& get();
  };

  std::shared_ptr<Shared> shared_;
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

/// Rows of feeds, and errors, on their way to becoming one block.
class Weave {
 public:
  Weave();

  int64_t rows() const { return rows_; }
  bool is_full() const { return ranges_.size() >= (1 << 16); }
  void add(Feed& feed, int64_t count);
  void add_failure(const std::exception_ptr& error);

  /// Rows that do not fit the spec of the pass's operator fail. `position` is that of the first.
  Block make(const Pass& pass, int64_t position);

 private:
  uint64_t id_;
  int64_t rows_ = 0;
  std::vector<Piece> pieces_;
  std::vector<Range> ranges_;
};

/// A cursor that gives the rows of some feeds in an order of its own.
class WeavingCursor : public Cursor {
 protected:
  using Cursor::Cursor;

  /// Adds at most `room` rows, perhaps none, or says why it cannot go on. `chunk_rows` is the size
  /// that the whole chunk may have.
  virtual std::optional<NoValue> step(Weave& weave, int64_t room, int64_t chunk_rows) = 0;
  /// All that is needed to go on from here; its position need not be set.
  virtual Anchor state() const = 0;

 private:
  Poll<Chunk> produce(int64_t max_rows) final;
};

/// Sets the inputs of an operator whose elements come from any of them, and the spec that covers
/// theirs. Building it then throws if they differ in more than their sizes.
void set_alternative_inputs(Operator& op, std::vector<Dataset> inputs);

}  // namespace feedmill
