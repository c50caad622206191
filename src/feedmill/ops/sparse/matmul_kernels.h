#pragma once

#include "feedmill/ops/sparse/entries.h"

namespace feedmill {

/// For each entry, adds its value times one row of `dense` to one row of `out`.
struct RowUpdates {
  Entries entries;
  /// The axis of an index that names the row of `out`; the other names that of `dense`.
  int64_t out_axis;
  const void* values;
  const void* dense;
  void* out;
  int64_t width;
};

/// Takes float32, float64, the complex dtypes and uint64.
void apply_row_updates(DType dtype, const RowUpdates& updates);

}  // namespace feedmill
