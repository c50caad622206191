#pragma once

#include "feedmill/ops/expr.h"

namespace feedmill {

/// Converts between bools and numbers as TensorFlow does. A float beyond an integer's range
/// saturates, and NaN becomes 0.
template <class X>
auto cast(const X& x, DType dtype) {
  return call(Op("cast", {{"dtype", dtype}}), x);
}

/// The numbers of a dense vector of any integers.
Shape shape_from(const Value& integers);

/// The loops of `cast`: none, one, or two by way of float32.
TileLoops cast_loops(DType from, DType to);

/// `cast` on flat values. Gives `values` itself if it has that dtype.
Array cast_values(Array values, DType dtype);

}  // namespace feedmill
