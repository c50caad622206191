#pragma once

#include "feedmill/engine/node.h"

namespace feedmill {

/// Decides which rows to keep, seeing the blocks in order, and with a state of its own.
class Sieve {
 public:
  virtual ~Sieve() = default;

  /// Appends the rows to keep. It may change the block's columns, and returns false if no later
  /// block is wanted. `position` is the block's in the input, and `given` the rows kept before.
  virtual bool judge(Block& block, int64_t position, int64_t given, std::vector<int64_t>& kept) = 0;
  /// Its fields and its carry, as of now.
  virtual Anchor state() const { return {}; }
};

/// Open `input` with `pass.restarted_input()`, and make the sieve from `pass.from`.
CursorPtr sieve_cursor(const Pass& pass, CursorPtr input, std::unique_ptr<Sieve> sieve);

/// Calls `visit(row, place)` for each row, with its place in the columns, or -1 if it has failed.
template <class Visit>
void for_each_row(const Block& block, const Visit& visit) {
  auto failure = block.failures.begin();
  for (int64_t row = 0; row < block.rows; ++row) {
    const bool has_failed = failure != block.failures.end() && failure->row == row;
    visit(row, has_failed ? -1 : row - (failure - block.failures.begin()));
    failure += has_failed ? 1 : 0;
  }
}

/// Leaves a block of pairs with the first of each, and gives the stored values of the second.
Array take_second(Block& pairs);

}  // namespace feedmill
