#pragma once

#include "feedmill/ops/expr.h"

namespace feedmill::sparse {

/// The entries in row-major order. A repeated index is an error.
template <class X>
auto reorder(const X& sp_input) {
  return call(Op("sparse.reorder"), sp_input);
}

/// The entries in row-major order, with the values at a repeated index summed.
template <class X>
auto coalesce(const X& sp_input) {
  return call(Op("sparse.coalesce"), sp_input);
}

}  // namespace feedmill::sparse
