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

/// The shape that the rows of a batch are padded to.
struct PaddedShape {
  Shape sizes;            ///< kUnknown means the largest size in the group.
  int64_t multiple = 1;   ///< Such a first size is rounded up to a multiple of this.
  Dims first_sizes = {};  ///< If given, each group's first size in place of that largest.
  bool cuts = false;      ///< Larger rows are cut, and are no error.
};

/// Like `stack_rows`, after padding each row. Ragged rows become dense. Sparse ones stay sparse,
/// and only their dense shape grows. `padding` is one value of the column's dtype.
Column pad_and_stack_rows(const Column& column, const Layout& groups, const PaddedShape& shape,
                          const Array& padding, const Placement& placement = {});

}  // namespace feedmill
