#pragma once

#include <functional>
#include <mutex>

#include "feedmill/engine/pass.h"
#include "feedmill/runtime/poll.h"
#include "feedmill/tensor/block.h"

namespace feedmill {

/// A block that has been planned and not yet made. Stateless stages wrap `make`, so that they all
/// run as one task while the data is in cache, and dropping a chunk costs nothing.
struct Chunk {
  int64_t rows = 0;  ///< At least 1.
  Checkpoint start = {};
  /// Called at most once, on any thread. It may outlive its cursor, but not the operator or the
  /// run.
  std::function<Block()> make = {};

  /// A chunk for a block that exists already.
  static Chunk of(Block block, Checkpoint start = {});
  /// Keeps the first `count` rows and returns the others. The work is still done only once.
  Chunk split_off(int64_t count);
};

/// A chunk whose rows go separate ways. Whoever first needs some makes all. Safe from many threads.
class SharedChunk {
 public:
  explicit SharedChunk(Chunk chunk) : chunk_(std::move(chunk)) {}
  /// Each row is asked for at most once.
  Block make(int64_t begin, int64_t count);

 private:
  Chunk chunk_;
  std::mutex mutex_;
  Block block_;
};

/// A finished block that a cursor gives out in parts.
class HeldBlock {
 public:
  HeldBlock() = default;
  explicit HeldBlock(Block block) : block_(std::move(block)) {}

  bool is_empty() const { return given_ == block_.rows; }
  /// The next rows, at most that many. The last part leaves nothing held.
  Block take(int64_t max_rows);

 private:
  Block block_;
  int64_t given_ = 0;
};

/// One pass over a dataset. It plans chunks in order, cheaply and without ever blocking; the heavy
/// work belongs in the chunks. Calls come one at a time, from any thread.
class Cursor {
 public:
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  virtual ~Cursor() = default;

  /// The next chunk, of at most `max_rows` rows. Keeps to the pass's start and end.
  Poll<Chunk> next(int64_t max_rows);

 protected:
  /// For a cursor that starts right at the pass's position.
  explicit Cursor(const Pass& pass) : Cursor(pass, pass.from.position) {}
  /// For one that can only start earlier, at `position`.
  Cursor(Pass pass, int64_t position) : pass_(std::move(pass)), position_(position) {}

  /// Plans at most `max_rows` rows from `position()` on. The chunk's position need not be set.
  virtual Poll<Chunk> produce(int64_t max_rows) = 0;

  const Pass& pass() const { return pass_; }
  int64_t position() const { return position_; }
  bool is_cancelled() const;

 private:
  Pass pass_;
  int64_t position_;
};

using CursorPtr = std::unique_ptr<Cursor>;

}  // namespace feedmill
