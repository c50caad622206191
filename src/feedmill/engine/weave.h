#pragma once

#include "feedmill/engine/feed.h"

// For operators whose elements come from any of several inputs.
namespace feedmill {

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
