#pragma once

#include "feedmill/tensor/column.h"

namespace feedmill {

/// Stacks the rows of each group into one sparse tensor. The group's shape, of any rank, gives its
/// leading dimensions, and the largest dense shape among its rows gives the others.
Column stack_sparse(const Column& column, const Layout& groups);

/// `unstack_rows` for sparse rows. Slices without entries are kept, and the entries of a slice keep
/// their order. Throws on a repeated index.
Column unstack_sparse(const Column& column);

/// No rows, but a dtype and a rank.
Column empty_sparse_column(DType dtype, int64_t rank);

}  // namespace feedmill
