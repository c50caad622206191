#pragma once

#include <exception>
#include <vector>

#include "feedmill/runtime/error.h"
#include "feedmill/tensor/column.h"
#include "feedmill/tensor/element.h"

namespace feedmill {

using Columns = Nest<Column>;

/// What the rows are known to have in common.
ElementSpec spec_of(const Columns& columns);

struct Failure {
  int64_t row;
  std::exception_ptr error;
};

/// Consecutive elements, stored by column. A row that failed keeps its place in the block, but has
/// none in the columns, so kernels never see it.
struct Block {
  int64_t rows = 0;                    ///< Failed ones included.
  Columns columns = {};                ///< The good rows; may be None if there are none.
  std::vector<Failure> failures = {};  ///< By rising row.
  Buffer origins = {};                 ///< An Origin for each row, if the rows come from files.
  /// Each row's memory is its own, though the block may share allocations with other blocks.
  bool exclusive = false;

  static Block failed(const std::exception_ptr& error, int64_t rows = 1);

  int64_t good_rows() const { return rows - std::ssize(failures); }
  /// The number of good rows before `row`: its place in the columns.
  int64_t good_before(int64_t row) const;
  /// The error of `row`, or null.
  std::exception_ptr error_at(int64_t row) const;
  /// The origin of `row`, or null.
  const Origin* origin_at(int64_t row) const {
    const auto* all = origins.data<Origin>();
    return all != nullptr && all[row].path != nullptr ? all + row : nullptr;
  }
  int64_t nbytes() const;

  // These share the block's memory. `element` rethrows the error of a failed row.
  Element element(int64_t row) const;
  /// `reused = element(row)`, but far quicker if it holds another row.
  void read_into(Element& reused, int64_t row) const;
  Block slice(int64_t begin, int64_t count) const;
  Block with_columns(Columns replacement) const {
    return {rows, std::move(replacement), failures, origins};
  }

  /// Copies what keeps far more memory alive than it takes up, for those who hold a block long.
  void trim();

  /// Sets `exclusive` if nothing else shares the values. Call it before slicing.
  void detect_exclusive();
  /// Makes the block exclusive, copying only the values that something else shares.
  void make_exclusive();
};

/// The given ranges of rows, copied, with their failures and origins.
Block join(std::span<const Block* const> sources, std::span<const Range> ranges);
Block join(const Block& source, std::span<const Range> ranges);
/// Copies nothing if there is just one block.
Block concatenate(std::vector<Block> blocks);

/// The rows for which `keep(row)` is true, which is asked in order. Copies unless that is all.
template <class Keep>
Block select_rows(Block block, const Keep& keep) {
  std::vector<Range> kept(block.rows);
  int64_t count = 0;
  for (int64_t row = 0; row < block.rows; ++row) {
    kept[count] = {0, row, 1};
    count += keep(row) ? 1 : 0;
  }
  if (count == block.rows) return block;
  return join(block, std::span(kept).first(count));
}

/// `select_rows` that keeps all failures. One may stand for the rest of a file, so whoever reads a
/// share of the rows must hear of it.
template <class Keep>
Block share_of(Block block, const Keep& keep) {
  const std::vector<Failure> failures = block.failures;
  auto failure = failures.begin();
  return select_rows(std::move(block), [&](int64_t row) {
    return failure != failures.end() && failure->row == row ? (++failure, true) : keep(row);
  });
}

}  // namespace feedmill
