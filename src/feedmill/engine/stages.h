#pragma once

#include "feedmill/engine/cursor.h"
#include "feedmill/engine/failures.h"
#include "feedmill/engine/node.h"

// The cursors that most operators are made of.

namespace feedmill {

/// The elements of an indexable source, whose `gather` copies or shares ranges of them.
CursorPtr indexed_cursor(const Pass& pass, int64_t size,
                         std::function<Block(std::span<const Range>)> gather);

/// Gets a block and the position of its first row. Safe from many threads.
using BlockFunction = std::function<Block(Block block, int64_t position)>;

/// Runs a function that keeps the number of rows, as part of the input's own tasks.
CursorPtr mapped_cursor(const Pass& pass, CursorPtr input, BlockFunction function);

/// Runs a function that changes the number of rows. Open `input` with `pass.restarted_input()`.
CursorPtr reshaping_cursor(const Pass& pass, CursorPtr input, BlockFunction function);

/// `apply_to_good_rows` of that function, row by row.
BlockFunction on_good_rows(Pass pass, GoodRowsFunction function);

/// The restarted input of the pass's operator, with that function run on its good rows.
CursorPtr good_rows_of_input(const Pass& pass, GoodRowsFunction function);

using RowsFunction = std::function<Block(const Pass& pass, const Block& good, int64_t position)>;

/// The operator that changes each element of `input` alone. Its spec is still to be set.
Operator row_by_row(std::string name, std::string arguments, const Dataset& input,
                    const RowsFunction& function);

/// The input's elements, made ahead of need in a window.
CursorPtr read_ahead_cursor(const Pass& pass, CursorPtr input, WindowOptions options);

/// Makes one chunk.
struct BlockTask : Task {
  explicit BlockTask(Chunk chunk) : chunk(std::move(chunk)) {}
  int64_t run() override;
  int64_t rows() const override { return chunk.rows; }

  Chunk chunk;
  Block block;
};

/// A producer of `T(chunk, args...)` for each chunk of `input`, of at most `max_rows` rows.
template <class T, class... Args>
Producer tasks_from(CursorPtr input, int64_t max_rows, const Args&... args) {
  return
      [=, input = std::shared_ptr(std::move(input))](int64_t rows) -> Poll<std::shared_ptr<Task>> {
        Poll<Chunk> chunk = input->next(std::min(rows, max_rows));
        if (!chunk) return chunk.reason();
        return {std::make_shared<T>(std::move(*chunk), args...)};
      };
}

/// Sees each finished task in order, and gives the anchor for the block that starts at `position`.
using Anchoring = std::function<std::shared_ptr<const Anchor>(BlockTask& task, int64_t position)>;

/// The blocks that BlockTasks make in a window, starting at `position`.
CursorPtr windowed_cursor(const Pass& pass, int64_t position, Producer producer,
                          WindowOptions options, Anchoring anchoring);

/// Drains `first`, whose chunks must be made already, and then gives the elements of what `then`
/// opens, if that is given. It may give the first error of `first` instead, and end.
CursorPtr after(const Pass& pass, CursorPtr first, std::function<CursorPtr()> then,
                bool stops_at_error);

}  // namespace feedmill
