#include "feedmill/ops/array/shapes.h"

#include "feedmill/ops/ragged/tree.h"
#include "feedmill/runtime/limits.h"

namespace feedmill {

std::optional<Shape> shape_operand(const Op& op, const Spec& operand, std::string_view name) {
  expect_index_vector(operand, kUnknown, name);
  const int64_t rank = (*operand.shape)[0];
  if (rank == kUnknown) return std::nullopt;
  check_limit(Limit::max_rank, rank, "the rank");
  Shape shape = op.known_integers(name).value_or(Shape::filled(rank, kUnknown));
  if (std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size < kUnknown; })) {
    throw argument_error("{} {} has a negative dimension", name, to_string(shape));
  }
  return shape;
}

int64_t size_operand(const Op& op, const Spec& operand, std::string_view name) {
  expect_index_scalar(operand, name);
  const std::optional<Shape> known = op.known_integers(name);
  if (known) expect_at_least((*known)[0], 0, name);
  return known ? (*known)[0] : kUnknown;
}

Frame frame_of_shapes(const DenseColumn& shapes) {
  const int64_t rank = shapes.layout.count(0);
  for (int64_t row = 0; row < shapes.rows(); ++row) {
    if (shapes.layout.count(row) != rank) throw data_error("the results differ in rank");
    if (row == 0 || !shapes.layout.is_repeated()) element_count(shapes.integers(row));
  }
  Frame frame{shapes.rows()};
  for (int64_t axis = 0; axis < rank; ++axis) {
    frame.add_dense([&](int64_t row) { return shapes.integers(row)[axis]; });
  }
  return frame;
}

Shape resolved_shape(const Shape& old, const Shape& wanted) {
  Shape shape = wanted;
  const int64_t open = std::find(wanted.begin(), wanted.end(), -1) - wanted.begin();
  if (std::count(wanted.begin(), wanted.end(), -1) > 1) {
    throw argument_error("the shape {} has more than one -1", to_string(wanted));
  }
  if (open < shape.rank()) {
    shape[open] = 1;
    const int64_t rest = element_count(shape);
    if (rest == 0)
      throw argument_error("the -1 in the shape {} could be any size", to_string(wanted));
    shape[open] = element_count(old) / rest;
  }
  if (element_count(shape) != element_count(old)) {
    throw argument_error("the shape {} cannot be made {}", to_string(old), to_string(wanted));
  }
  return shape;
}

Shape permutation_of(const Op& op, int64_t rank) {
  Shape reversed;
  for (int64_t axis = rank - 1; axis >= 0; --axis) reversed.push_back(axis);
  const auto* given = op.find<Shape>("perm");
  if (given == nullptr) return reversed;
  Shape perm;
  for (const int64_t axis : *given) perm.push_back(normalize_axis(axis, rank));
  if (!std::is_permutation(perm.begin(), perm.end(), reversed.begin(), reversed.end())) {
    throw argument_error("perm {} is not a permutation of {} axes", to_string(*given), rank);
  }
  return perm;
}

Shape first_axes(int64_t count) {
  Shape axes;
  while (axes.rank() < count) axes.push_back(axes.rank());
  return axes;
}

Shape permuted(const Shape& shape, const Shape& permutation) {
  Shape result;
  for (const int64_t axis : permutation) result.push_back(shape[axis]);
  return result;
}

Shape chosen_axes(const Op& op, int64_t rank) {
  const auto* axes = op.find<Shape>("axis");
  Shape chosen = Shape::filled(rank, axes == nullptr ? 1 : 0);
  for (const int64_t axis : axes == nullptr ? Shape() : *axes)
    chosen[normalize_axis(axis, rank)] = 1;
  return chosen;
}

Spec reduced_spec(const Spec& spec, const Shape& chosen, bool keepdims) {
  Shape shape;
  int64_t partitioned = 0;
  int64_t kept_partitioned = 0;
  for (int64_t axis = 0; axis < spec.rank(); ++axis) {
    if (chosen[axis] != 0 && !keepdims) continue;
    shape.push_back(chosen[axis] != 0 ? 1 : (*spec.shape)[axis]);
    if (chosen[axis] != 0 || axis > spec.ragged_rank) continue;
    partitioned = shape.rank();
    ++kept_partitioned;
  }

  return Spec::with_ragged_rank(spec.dtype, shape, kept_partitioned > 1 ? partitioned - 1 : 0);
}

int64_t product_of(Dims sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes) product = multiply_sizes(product, size);
  return product;
}

}  // namespace feedmill
