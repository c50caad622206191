#pragma once

#include "feedmill/ops/expr.h"

namespace feedmill::sparse {

/// The sum of operands of one shape: dense if one of them is. Where both are sparse and have an
/// entry, a sum whose magnitude is below `threshold` is dropped.
template <class A, class B>
auto add(const A& a, const B& b, double threshold = 0) {
  return call(Op("sparse.add", {{"threshold", threshold}}), a, b);
}

/// Of two sparse tensors of one shape, with zeros where only one has an entry.
inline constexpr Function<2> maximum{"sparse.maximum"}, minimum{"sparse.minimum"};

/// (sp_t, dense): the entries of `sp_t`, combined with a dense tensor that broadcasts to its shape.
/// Integers divide toward zero.
inline constexpr Function<2> cwise_mul{"sparse.cwise_mul"}, cwise_div{"sparse.cwise_div"},
    cwise_add{"sparse.cwise_add"};

struct MatmulOptions {
  bool adjoint_a = false;
  bool adjoint_b = false;
};

/// The dense product of two matrices, of which one is sparse.
template <class A, class B>
auto sparse_dense_matmul(const A& sp_a, const B& b, const MatmulOptions& options = {}) {
  return call(Op("sparse.sparse_dense_matmul",
                 {{"adjoint_a", options.adjoint_a}, {"adjoint_b", options.adjoint_b}}),
              sp_a, b);
}

}  // namespace feedmill::sparse
