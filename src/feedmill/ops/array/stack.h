#pragma once

#include "feedmill/tensor/block.h"

// Moving between rows and a first dimension: the kernels of batching and slicing, for every kind.

namespace feedmill {

/// Consecutive groups of `size` rows, of which the last may be short.
Layout groups_of(int64_t size, int64_t rows);

/// The spec of `size` values stacked; `size` may be kUnknown.
Spec stacked_spec(const Spec& spec, int64_t size);
/// One row for each group. Dense rows of a group must have one shape, and are not copied.
Column stack_rows(const Column& column, const Layout& groups);

/// The spec of the slices along the first dimension. Throws for a scalar.
Spec unstacked_spec(const Spec& spec);
/// The slices of all rows along their first dimension. Requires a rank of at least 1.
Column unstack_rows(const Column& column);
Layout unstacked_layout(const Layout& rows);

/// The same for whole elements, whose components must agree in their first dimension. Requires a
/// block without failures. Slices keep the origin of their row.
ElementSpec unstacked_spec(const ElementSpec& spec);
Block unstack_block(const Block& block);

/// Each group's rows end to end along their first dimension; the others must agree.
DenseColumn merge_rows(const DenseColumn& column, const Layout& groups);

}  // namespace feedmill
