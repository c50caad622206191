// The ops that give the same values another shape.

#include "feedmill/ops/array/reshape.h"

#include "feedmill/ops/array/shapes.h"

namespace feedmill {
namespace {

/// The same dense values with the shape `shape_of(row)`.
template <class ShapeOf>
DenseColumn reshaped(const DenseColumn& column, bool is_same_in_all, const ShapeOf& shape_of) {
  const Shape first = shape_of(0);
  Array values = column.unrepeated().values;
  if (is_same_in_all) return {Layout::uniform(column.rows(), first), std::move(values)};
  LayoutBuilder shapes(first.rank());
  for (int64_t row = 0; row < column.rows(); ++row) {
    const Shape shape = shape_of(row);
    if (shape.rank() != first.rank()) throw data_error("the results differ in rank");
    shapes.add(shape);
  }
  return {shapes.finish(), std::move(values)};
}

ElementSpec reshape_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::dense, "tensor");
  std::optional<Shape> shape = shape_operand(op, args[1], "shape");
  if (shape && args[0].shape->is_known() &&
      std::count(shape->begin(), shape->end(), kUnknown) <= 1 &&
      std::count(shape->begin(), shape->end(), 0) == 0) {
    shape = resolved_shape(*args[0].shape, *shape);
  }
  return Spec{Kind::dense, args[0].dtype, shape};
}

Columns reshape(const Call& call) {
  const DenseColumn& input = call.args[0].stored();
  const DenseColumn wanted = *call.integers("shape");
  return reshaped(input, input.layout.is_uniform() && wanted.layout.is_repeated(),
                  [&](int64_t row) {
                    return resolved_shape(input.layout.shape(row), Shape(wanted.integers(row)));
                  });
}

Shape without_ones(const Shape& shape) {
  Shape rest;
  for (const int64_t size : shape) {
    if (size != 1) rest.push_back(size);
  }
  return rest;
}

Error not_one(int64_t axis, int64_t size) {
  return argument_error("axis {} has size {}, not 1", axis, size);
}

bool squeezes_all(const Op& op) {
  return op.find<Shape>("axis") == nullptr || op.get<Shape>("axis").rank() == 0;
}

ElementSpec squeeze_rule(const Op& op, Specs args) {
  const Spec& input = args[0];
  expect_not_sparse(input, "input");
  if (squeezes_all(op)) {
    if (input.kind == Kind::ragged) throw argument_error("a ragged input needs an axis");
    if (!input.shape->is_known()) return Spec{Kind::dense, input.dtype};
    return Spec::dense(input.dtype, without_ones(*input.shape));
  }
  const Shape chosen = chosen_axes(op, input.rank());
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    const int64_t size = (*input.shape)[axis];
    if (chosen[axis] != 0 && !are_compatible({size}, {1})) throw not_one(axis, size);
  }
  return reduced_spec(input, chosen, false);
}

Columns squeeze(const Call& call) {
  if (squeezes_all(call.op)) {
    const DenseColumn& input = call.args[0].stored();
    return reshaped(input, input.layout.is_uniform(),
                    [&](int64_t row) { return without_ones(input.layout.shape(row)); });
  }
  Tree tree = tree_of(call.args[0]);
  const Shape chosen = chosen_axes(call.op, tree.rank());
  for (int64_t axis = tree.rank() - 1; axis >= 0; --axis) {
    if (chosen[axis] == 0) continue;
    const Axis& own = tree.axes[axis];
    for (int64_t parent = 0; parent < own.parents() && own.size() != 1; ++parent) {
      if (own.count(parent) != 1) throw not_one(axis, own.count(parent));
    }
    for (int64_t row = 0; row < tree.rows && !own.is_ragged(); ++row) {
      if (own.size_in(row) != 1) throw not_one(axis, own.size_in(row));
    }
    tree.axes.erase(tree.axes.begin() + axis);
  }
  return column_of(tree, call.result.leaf().ragged_rank);
}

std::pair<int64_t, int64_t> merged_axes(const Op& op, int64_t rank) {
  const int64_t outer = normalize_axis(op.get<int64_t>("outer_axis"), rank);
  const int64_t inner = normalize_axis(op.get<int64_t>("inner_axis"), rank);
  if (outer > inner) throw argument_error("outer_axis {} comes after inner_axis {}", outer, inner);
  return {outer, inner + 1};
}

ElementSpec merge_rule(const Op& op, Specs args) {
  const Spec& input = args[0];
  expect_not_sparse(input, "the value");
  const auto [begin, end] = merged_axes(op, input.rank());
  const int64_t size = product_of(Dims(*input.shape).subspan(begin, end - begin));
  return Spec::with_ragged_rank(
      input.dtype, input.shape->replacing(begin, end, {size}),
      std::max(input.ragged_rank - (end - 1 - begin), std::min(begin, input.ragged_rank)));
}

Tree merge_dims(const Call& call) {
  Tree tree = tree_of(call.args[0]);
  const auto [begin, end] = merged_axes(call.op, tree.rank());
  tree.axes[begin] = tree.merged(begin, end);
  tree.axes.erase(tree.axes.begin() + begin + 1, tree.axes.begin() + end);
  return tree;
}

ElementSpec ensure_rule(const Op& op, Specs args) {
  const auto* wanted = op.find<Shape>("shape");
  Spec result = args[0];
  if (wanted == nullptr) return result;
  if (!are_compatible(*result.shape, *wanted)) {
    throw argument_error("the shape {} is not {}", describe(*result.shape), describe(*wanted));
  }
  for (int64_t axis = 0; axis < result.rank(); ++axis) {
    (*result.shape)[axis] = std::max((*result.shape)[axis], (*wanted)[axis]);
  }
  return result;
}

Columns ensure_shape(const Call& call) {
  Column& x = call.args[0];
  const auto* wanted = call.op.find<Shape>("shape");
  if (wanted == nullptr || x.spec().shape == call.result.leaf().shape) return std::move(x);
  Tree tree = x.kind == Kind::sparse ? Tree() : tree_of(x);
  for (int64_t row = 0; row < call.rows; ++row) {
    const Shape own =
        x.kind == Kind::sparse ? Shape(x.dense_shape().integers(row)) : tree.shape(row);
    if (!are_compatible(own, *wanted))
      throw data_error("the shape {} is not {}", describe(own), describe(*wanted));
  }
  if (x.kind != Kind::ragged) return std::move(x);
  for (int64_t axis = 1; axis < tree.rank(); ++axis) {
    if ((*wanted)[axis] == kUnknown) continue;
    const Axis uniform = Axis::uniform(tree.nodes(axis), (*wanted)[axis]);
    check_same_sizes(std::exchange(tree.axes[axis], uniform), uniform, axis);
  }
  return column_of(tree, x.ragged_rank());
}

[[gnu::constructor(kDefineOps)]] void define_array_reshape_ops() {
  define_op("reshape(tensor, shape: tensor[int64])",
            "The same values in another shape, of which one dimension may be -1.", reshape_rule,
            reshape);
  define_op(
      "expand_dims(input, axis: int)", "With a new axis of size 1.",
      [](const Op& op, Specs args) -> ElementSpec {
        expect_not_sparse(args[0], "input");
        return expanded_spec(args[0], axis_of(op, args[0].rank() + 1));
      },
      tree_kernel([](const Call& call) {
        return expanded(tree_of(call.args[0]), axis_of(call.op, call.args[0].rank() + 1));
      }));
  define_op("squeeze(input, axis: ints = None)",
            "Without the given axes, or without all, that have size 1.", squeeze_rule, squeeze);
  define_op("RaggedTensor.merge_dims(self, outer_axis: int, inner_axis: int)",
            "With the axes from `outer_axis` to `inner_axis` as one.", merge_rule,
            tree_kernel(merge_dims));
  define_op("ensure_shape(x, shape: ints = None)",
            "`x`, whose spec then has the sizes in `shape` that are not None. Any other size is an "
            "error.",
            ensure_rule, ensure_shape);
}

}  // namespace

Spec expanded_spec(const Spec& spec, int64_t axis) {
  const bool is_outer = spec.ragged_rank > 0 && axis <= spec.ragged_rank;
  return Spec::with_ragged_rank(spec.dtype, spec.shape->replacing(axis, axis, {1}),
                                spec.ragged_rank + (is_outer ? 1 : 0));
}

Tree expanded(Tree tree, int64_t axis) {
  tree.axes.insert(tree.axes.begin() + axis, Axis::uniform(tree.nodes(axis), 1));
  return tree;
}

}  // namespace feedmill
