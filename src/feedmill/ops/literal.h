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

/// Integers of any dtype as int64. Throws if one does not fit.
Array as_int64(const Array& integers);
/// The numbers of a dense value of any integers.
Shape shape_from(const Value& integers);

class Op;

/// Decides the dtypes of the literals among an op's operands, once it has met all operands.
class LiteralDTypes {
 public:
  explicit LiteralDTypes(const Op& op) : op_(op) {}

  /// Throws if operands that must share a dtype differ.
  void meet(size_t position, DType dtype);
  void meet(size_t position, const Value& value);
  /// A literal in its dtype; any other value as it is.
  Value settle(size_t position, const Value& value) const;

 private:
  const Op& op_;
  std::optional<DType> shared_;
  std::optional<DType> widest_literal_;
};

}  // namespace feedmill
