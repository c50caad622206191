#pragma once

#include "feedmill/ops/expr.h"

// From the gradient of an op's result values to those of its inputs' values. Indices are int64
// matrices, in any order.

namespace feedmill::sparse {

/// (backprop_val_grad, a_indices, b_indices, sum_indices): a tuple, for `a` and for `b`.
inline constexpr Function<4> add_grad{"sparse.add_grad"};

/// (backprop_val_grad, input_indices, input_start, output_indices)
inline constexpr Function<4> slice_grad{"sparse.slice_grad"};

/// (reverse_index_map, grad_values): a tuple, for the values and for the default value.
inline constexpr Function<2> fill_empty_rows_grad{"sparse.fill_empty_rows_grad"};

}  // namespace feedmill::sparse
