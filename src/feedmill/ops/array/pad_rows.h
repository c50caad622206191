#pragma once

#include "feedmill/ops/ragged/tree.h"

namespace feedmill {

/// Each row of a dense or ragged column, cut or filled up at the end of each axis to that row's
/// shape in `shapes`. `padding` has a scalar for each row.
Array pad_rows(const Column& column, const Layout& shapes, const DenseColumn& padding);

/// Like `stack_rows`, after padding each row to `padded_shape`, where kUnknown means the largest
/// size in the group. Ragged rows become dense. Sparse ones stay sparse, and only their dense shape
/// grows. `padding` is one value of the column's dtype. Throws if a row is too large.
Column pad_and_stack_rows(const Column& column, const Layout& groups, const Shape& padded_shape,
                          const Array& padding);

}  // namespace feedmill
