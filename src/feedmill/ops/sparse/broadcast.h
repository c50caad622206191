#pragma once

#include "feedmill/ops/math/combine.h"
#include "feedmill/tensor/column.h"

// Dense values that broadcast to the entries of sparse ones.
namespace feedmill {

/// A dense shape at a sparse one's rank. Throws unless it broadcasts to that one.
Shape broadcast_side(const Shape& sparse, const Shape& dense);

/// Each entry of each row, combined with that row's dense value at its index.
Column combine_with_dense(const TileCombiner& combiner, const Column& sparse,
                          const DenseColumn& dense, bool dense_is_first);

}  // namespace feedmill
