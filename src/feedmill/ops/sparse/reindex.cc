// The ops that give each entry of a sparse tensor another index.

#include <algorithm>

#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/sparse/entries.h"

namespace feedmill {
namespace {

ElementSpec reshape_rule(const Op& /*op*/, std::span<const Spec> args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  expect_index_vector(args[1], kUnknown, "shape");
  const int64_t rank = (*args[1].shape)[0];
  if (rank == kUnknown) return Spec{Kind::sparse, args[0].dtype};
  return Spec::sparse(args[0].dtype, Shape::filled(rank, kUnknown));
}

/// `wanted`, with its -1 worked out.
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

Element reshape(const Op& /*op*/, std::span<const Value> args) {
  const SparseTensor input = args[0].sparse();
  const Shape shape = resolved_shape(input.dense_shape(), shape_from(args[1]));
  const Entries entries = entries_of(input.indices());
  const Shape old_strides = strides_of(input.dense_shape());
  const Dims strides = old_strides;
  const Dims sizes = shape;
  const int64_t rank = shape.rank();
  Array indices = Array::allocate(DType::int64, entries.count * rank);
  for (int64_t entry = 0; entry < entries.count && rank > 0; ++entry) {
    auto* out = indices.mutable_data<int64_t>() + entry * rank;
    int64_t place = offset_of(entries.index(entry), strides);
    for (int64_t axis = rank - 1; axis > 0; --axis) {
      const int64_t size = sizes[axis];
      out[axis] = place % size;
      place /= size;
    }
    out[0] = place;
  }
  return sparse_of(std::move(indices), input.values().values(), shape);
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

ElementSpec transpose_rule(const Op& op, std::span<const Spec> args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  Shape shape;
  for (const int64_t axis : permutation_of(op, args[0].rank()))
    shape.push_back((*args[0].shape)[axis]);
  return Spec::sparse(args[0].dtype, shape);
}

Element transpose(const Op& op, std::span<const Value> args) {
  const SparseTensor input = args[0].sparse();
  const Entries entries = entries_of(input.indices());
  const Shape perm = permutation_of(op, input.rank());
  const Dims axes = perm;
  Array indices = Array::allocate(DType::int64, input.indices().size());
  auto* out = indices.mutable_data<int64_t>();
  for (int64_t entry = 0; entry < entries.count; ++entry) {
    for (const int64_t axis : axes) *out++ = entries.index(entry)[axis];
  }
  return canonical(sparse_of(std::move(indices), input.values().values(),
                             *transpose_rule(op, specs_of(args)).leaf().shape));
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op({"sparse.reshape", reshape_rule, per_element(reshape), {std::nullopt, DType::int64}});
  define_op({"sparse.transpose", transpose_rule, per_element(transpose)});
}

}  // namespace
}  // namespace feedmill
