#pragma once

#include "feedmill/ops/sparse/entries.h"

// The innermost loops over sparse indices, in the best vector code that this CPU runs.
namespace feedmill {

/// For entries of one rank.
struct IndexLoops {
  /// Writes for each entry `base` plus its index times the strides, which wraps around.
  void (*write_offsets)(const Entries& entries, Dims strides, int64_t base, int64_t* out);
  /// Adds to each axis's number the bits that are set in any index along it.
  void (*collect_bits)(const Entries& entries, int64_t* bits);
  /// Whether each index comes after the one before it, in row-major order.
  bool (*rises)(const Entries& entries);
  /// Writes for each entry whether it lies in the box of that size from `start` on.
  void (*mark_inside)(const Entries& entries, Dims start, Dims size, bool* out);
};

IndexLoops index_loops(int64_t rank);

/// Writes the indices of some sparse vectors as those of a matrix, and returns where they end. Both
/// they and `out` are in the pool, and its slack is used.
int64_t* write_matrix_indices(const DenseColumn& indices, int64_t first, int64_t rows,
                              int64_t* out);

}  // namespace feedmill
