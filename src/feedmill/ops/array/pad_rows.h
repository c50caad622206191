#pragma once

#include "feedmill/ops/ragged/tree.h"

namespace feedmill {

/// Where the values of a row go along each axis of its padded shape. By default, at the start.
struct Placement {
  const DenseColumn* paddings = nullptr;  ///< For each row and axis, the counts before and after.
  bool pads_left = false;                 ///< Short rows end where the shape does.
  bool cuts_left = false;                 ///< So do long ones.
};

/// Each row of a dense or ragged column, cut or filled up to that row's shape in `shapes`.
/// `padding` has a scalar for each row.
Array pad_rows(const Column& column, const Layout& shapes, const DenseColumn& padding,
               const Placement& placement = {});

/// Like `stack_rows`, after padding each row to `padded_shape`, where kUnknown means the largest
/// size in the group. Ragged rows become dense. Sparse ones stay sparse, and only their dense shape
/// grows. `padding` is one value of the column's dtype. Throws if a row is too large.
Column pad_and_stack_rows(const Column& column, const Layout& groups, const Shape& padded_shape,
                          const Array& padding);

}  // namespace feedmill
