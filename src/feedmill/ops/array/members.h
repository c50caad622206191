#pragma once

#include "feedmill/ops/expr.h"

// What values of every kind can be asked, inside expressions too.

namespace feedmill {

/// The number of values as an int32; for a sparse value, that of its dense form.
template <class X>
auto size(const X& x) {
  return call(Op("size", {{"out_type", DType::int32}}), x);
}

/// The vector of a sparse value's entries, or the flat values of a ragged one.
inline Expr stored_values(const Expr& x) { return call(Op("flat_values"), x); }

/// A sparse or ragged value with as many other stored values, of any dtype.
template <class X, class Values>
auto with_stored_values(const X& x, const Values& values) {
  return call(Op("with_flat_values"), x, values);
}

}  // namespace feedmill
