#pragma once

#include "feedmill/tensor/dense_column.h"

namespace feedmill {

/// Writes the indices of some sparse vectors as those of a matrix, and returns where they end. Both
/// they and `out` are in the pool, and its slack is used.
int64_t* write_matrix_indices(const DenseColumn& indices, int64_t first, int64_t rows,
                              int64_t* out);

}  // namespace feedmill
