#pragma once

#include "feedmill/ops/expr.h"

// Taking ragged values apart and putting them together, inside expressions too.

namespace feedmill::ragged {

/// Cuts the first dimension of a dense or ragged value into rows. Splits may be any integers.
template <class Values, class Splits>
auto from_row_splits(const Values& values, const Splits& row_splits) {
  return call(Op("RaggedTensor.from_row_splits"), values, row_splits);
}
template <class Values, class Lengths>
auto from_row_lengths(const Values& values, const Lengths& row_lengths) {
  return call(Op("RaggedTensor.from_row_lengths"), values, row_lengths);
}

template <class X>
auto row_splits(const X& x) {
  return call(Op("row_splits"), x);
}
template <class X>
auto row_lengths(const X& x) {
  return call(Op("row_lengths"), x);
}

/// The dense tensor of the bounding shape, filled up with zeros or empty strings.
template <class X>
auto to_tensor(const X& x) {
  return call(Op("to_tensor"), x);
}
template <class X, class Default>
auto to_tensor(const X& x, const Default& default_value) {
  return call(Op("to_tensor"), x, default_value);
}

}  // namespace feedmill::ragged
