#pragma once

#include "feedmill/ops/ragged/axis.h"
#include "feedmill/ops/sparse/entries.h"

// The order of a sparse tensor's entries: telling it, and making it row-major.
namespace feedmill {

/// Whether the indices rise in row-major order, with none repeated.
bool is_canonical(const Entries& entries);

/// Cuts the entries wherever one of the first `axes` of their indices changes.
Axis runs_of(const Entries& entries, int64_t axes);

/// A tensor's entries by their first index, if that never decreases.
struct RowRuns {
  Axis entries;
  Array rows;  ///< The first index of each run.
};

/// What is found out once for a tensor and its copies.
struct Order : Opaque {
  bool is_canonical;
  std::optional<RowRuns> runs;
};
const Order& order_of(const SparseTensor& tensor);

/// `is_canonical`, which a large tensor remembers.
bool has_canonical_order(const SparseTensor& tensor);

/// Some axes of the indices, in the given order, with the entries in row-major order of those.
struct SortedEntries {
  Array indices;
  Array order;  ///< The entry numbers, as int64. Equal ones keep their order.
  bool has_repeats;
};
SortedEntries sort_entries(const Entries& entries, const Shape& axes);
SortedEntries sort_entries(const Entries& entries);

/// The same, with the entries' values in place of their numbers.
struct SortedValues {
  Array indices;
  Array values;
  bool has_repeats;
};
SortedValues sort_values(const SparseTensor& tensor, const Shape& axes);

/// Throws, naming the index with `prefix` in front, if one is repeated.
void check_no_repeats(const Entries& entries, const Shape& prefix = {});
void check_no_repeats(const SparseTensor& tensor);

/// With the axes permuted, in row-major order. Throws on a repeated index.
SparseTensor sorted(const SparseTensor& tensor, const Shape& permutation);

/// The entries in row-major order, with no copy if they are so. Throws on a repeated index.
SparseTensor canonical(const SparseTensor& tensor);
/// The same for each row.
Column canonical_rows(const Column& sparse);

}  // namespace feedmill
