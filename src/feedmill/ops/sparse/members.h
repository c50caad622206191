#pragma once

#include "feedmill/ops/expr.h"

// Taking sparse values apart and putting them together, inside expressions too.

namespace feedmill::sparse {

/// The validated SparseTensor of these parts. Indices and shape may be of any integer dtype.
template <class Indices, class Values, class DenseShape>
auto make(const Indices& indices, const Values& values, const DenseShape& dense_shape) {
  return call(Op("SparseTensor"), indices, values, dense_shape);
}

inline Expr indices(const Expr& sp_input) { return call(Op("indices"), sp_input); }
inline Expr dense_shape(const Expr& sp_input) { return call(Op("dense_shape"), sp_input); }

}  // namespace feedmill::sparse
