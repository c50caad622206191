#pragma once

#include "feedmill/tensor/column.h"

namespace feedmill {

/// Appends a row, filled up at the end of each axis to `shape`, which must be large enough.
void append_padded(const Column& column, int64_t row, Dims shape, const Array& padding,
                   int64_t padding_index, ArrayBuilder& out);

/// Like `stack_rows`, after padding each row to `padded_shape`, where kUnknown means the largest
/// size in the group. Ragged rows become dense. Sparse ones stay sparse, and only their dense shape
/// grows. `padding` is one value of the column's dtype. Throws if a row is too large.
Column pad_and_stack_rows(const Column& column, const Layout& groups, const Shape& padded_shape,
                          const Array& padding);

}  // namespace feedmill
