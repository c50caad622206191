#pragma once

#include "feedmill/ops/expr.h"

namespace feedmill::sparse {

/// The dense tensor, with zeros or empty strings between the entries. A repeated index is an error.
template <class X>
auto to_dense(const X& sp_input) {
  return call(Op("sparse.to_dense"), sp_input);
}
template <class X, class Default>
auto to_dense(const X& sp_input, const Default& default_value) {
  return call(Op("sparse.to_dense"), sp_input, default_value);
}

/// The values of a dense tensor that are not zero or the empty string.
template <class X>
auto from_dense(const X& tensor) {
  return call(Op("sparse.from_dense", {{"keep_zeros", false}}), tensor);
}

/// Every value of a dense or ragged tensor as an entry, zeros too.
template <class X>
auto from_sequence(const X& values) {
  return call(Op("sparse.from_dense", {{"keep_zeros", true}}), values);
}

/// A bag of words: how often each id below `size` occurs in a vector, as an int64 sparse vector.
template <class X>
auto bag_of_ids(const X& ids, int64_t size) {
  return call(Op("sparse.bag_of_ids", {{"size", size}}), ids);
}

}  // namespace feedmill::sparse
