#pragma once

#include "feedmill/ops/checks.h"
#include "feedmill/ops/op.h"
#include "feedmill/runtime/integers.h"

// What the ops share that take shapes and axes.

namespace feedmill {

struct Frame;

/// The shape that an operand holds, as far as it is known before the data is.
std::optional<Shape> shape_operand(const Op& op, const Spec& operand, std::string_view name);

/// A scalar operand's value if it is a constant, and else kUnknown. Throws if that is negative.
int64_t size_operand(const Op& op, const Spec& operand, std::string_view name);

/// The dense frame whose shape in each row is that row of `shapes`.
Frame frame_of_shapes(const DenseColumn& shapes);

/// `wanted`, with its -1 worked out so that it has as many places as `old`.
Shape resolved_shape(const Shape& old, const Shape& wanted);

/// 0, 1, and so on.
Shape first_axes(int64_t count);

/// The op's setting "perm" with no axis negative, or else the axes in reverse.
Shape permutation_of(const Op& op, int64_t rank);
Shape permuted(const Shape& shape, const Shape& permutation);

/// The op's setting "axis", counted from 0.
inline int64_t axis_of(const Op& op, int64_t rank) {
  return normalize_axis(op.get<int64_t>("axis"), rank);
}

/// 1 for each axis in the op's setting "axis", or for all if that is None, and 0 for the others.
Shape chosen_axes(const Op& op, int64_t rank);

/// The spec without the chosen axes, or with size 1 along them.
Spec reduced_spec(const Spec& spec, const Shape& chosen, bool keepdims);

/// Sizes that may be kUnknown.
inline int64_t add_sizes(int64_t a, int64_t b) {
  return a == kUnknown || b == kUnknown ? kUnknown : checked_add(a, b);
}
inline int64_t multiply_sizes(int64_t a, int64_t b) {
  return a == kUnknown || b == kUnknown ? kUnknown : checked_multiply(a, b);
}
int64_t product_of(Dims sizes);

}  // namespace feedmill
