#pragma once

#include "feedmill/tensor/value.h"

namespace feedmill {

/// The value in another dtype, where that loses nothing but floating-point precision. Throws on a
/// float for an integer, an integer out of range, and any mix of numbers, bools and strings.
Value convert(const Value& value, DType dtype);

/// The dtype of a literal that meets no other, as in TensorFlow: float32, and int32 if it fits.
DType default_dtype(const Value& literal);

/// A literal in its default dtype; any other value as it is.
Value settle(const Value& value);

}  // namespace feedmill
