#pragma once

#include "feedmill/ops/expr.h"
#include "feedmill/ops/math/flat.h"

namespace feedmill {

/// The entries in row-major order, with the values at each index reduced to one.
SparseTensor reduce_repeats(Reduction reduction, const SparseTensor& tensor);

namespace sparse {

struct ReduceOptions {
  std::optional<Shape> axis = {};  ///< All axes if absent.
  bool keepdims = false;
  bool output_is_sparse = false;

  Attributes attributes() const {
    return {{"axis", optional_attribute(axis)},
            {"keepdims", keepdims},
            {"output_is_sparse", output_is_sparse}};
  }
};

template <class X>
auto reduce_sum(const X& sp_input, const ReduceOptions& options = {}) {
  return call(Op("sparse.reduce_sum", options.attributes()), sp_input);
}

/// Ignores the implicit zeros, and gives 0 where there is no entry.
template <class X>
auto reduce_max(const X& sp_input, const ReduceOptions& options = {}) {
  return call(Op("sparse.reduce_max", options.attributes()), sp_input);
}

/// Over the entries along the last dimension; the implicit zeros take no part.
inline constexpr Function<1> softmax{"sparse.softmax"};

}  // namespace sparse
}  // namespace feedmill
