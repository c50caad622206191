#pragma once

#include "feedmill/ops/expr.h"

// Ops that move, pick or add entries, for values of any dtype.

namespace feedmill::sparse {

/// Joins along `axis`, in row-major order. The other dimensions must agree, unless they may expand
/// to the largest.
template <class X>
auto concat(int64_t axis, const std::vector<X>& sp_inputs, bool expand_nonconcat_dims = false) {
  return call_on_all(
      Op("sparse.concat", {{"axis", axis}, {"expand_nonconcat_dims", expand_nonconcat_dims}}),
      sp_inputs);
}

/// A tuple of `num_split` parts along `axis`; the first ones are one longer if it does not divide.
template <class X>
auto split(const X& sp_input, int64_t num_split, int64_t axis) {
  return call(Op("sparse.split", {{"num_split", num_split}, {"axis", axis}}), sp_input);
}

/// (sp_input, start, size): the entries in a box, which ends where the tensor does.
inline constexpr Function<3> slice{"sparse.slice"};

/// (sp_input, shape): the same row-major places in another shape, of which one dimension may be -1.
inline constexpr Function<2> reshape{"sparse.reshape"};

/// Permutes the axes, or reverses them. The result is in row-major order.
template <class X>
auto transpose(const X& sp_input, const std::optional<Shape>& perm = {}) {
  return call(Op("sparse.transpose", {{"perm", optional_attribute(perm)}}), sp_input);
}

/// (sp_input, to_retain): the entries for which a vector of bools is true.
inline constexpr Function<2> retain{"sparse.retain"};

/// Gives each row without entries one, at its start. The result is a tuple: the tensor, a bool for
/// each row that was empty and, on request, the place in the result of each entry of the input.
template <class X, class Default>
auto fill_empty_rows(const X& sp_input, const Default& default_value,
                     bool return_reverse_index_map = false) {
  return call(
      Op("sparse.fill_empty_rows", {{"return_reverse_index_map", return_reverse_index_map}}),
      sp_input, default_value);
}

}  // namespace feedmill::sparse
