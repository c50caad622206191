// A dynamic shape is held as a value of that shape with one more axis, of size 0. So it stores
// nothing, and passes through expressions and blocks like any other value.

#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/ragged/broadcast.h"
#include "feedmill/runtime/limits.h"

namespace feedmill {
namespace {

Spec shape_spec(const Shape& shape, int64_t ragged_rank) {
  return Spec::with_ragged_rank(DType::int64, shape + Shape{0}, ragged_rank);
}

/// The spec of a value that has the shape.
Spec shaped_spec(const Spec& shape, DType dtype = DType::int64) {
  if (shape.kind == Kind::sparse || shape.dtype != DType::int64 ||
      shape.rank() < (shape.kind == Kind::ragged ? shape.ragged_rank + 2 : 1) ||
      (*shape.shape)[shape.rank() - 1] > 0) {
    throw type_error("expected a RaggedTensorDynamicShape, but got {}", to_string(shape));
  }
  return Spec::with_ragged_rank(dtype, shape.shape->before_axis(shape.rank() - 1),
                                shape.ragged_rank);
}

Frame shaped_frame(const Column& shape) { return tree_of(shape).outer(shape.rank() - 1); }

/// Whether a size is a vector of row lengths, and not a scalar.
bool is_vector(const Spec& size, int64_t axis, std::string_view name) {
  expect_kind(size, Kind::dense, name);
  expect_integers(size, name);
  if (size.rank() > 1)
    throw argument_error("{} must be a scalar or a vector, but is {}", name, to_string(size));
  if (size.rank() == 1 && axis == 0)
    throw argument_error("axis 0 cannot be ragged, but its size is a vector");
  return size.rank() == 1;
}

/// Adds the axis of a size, or of a length for each of the frame's leaves.
void add_sized(Frame& frame, const DenseColumn& size) {
  if (size.layout.rank() == 0)
    return frame.add_dense([&](int64_t row) { return size.integer(row); });
  const Axis parents = frame.merged(0, frame.rank());
  for (int64_t row = 0; row < frame.rows; ++row) {
    if (size.layout.count(row) == parents.count(row)) continue;
    throw data_error("axis {} has {} rows, but there are {} lengths", frame.rank(),
                     parents.count(row), size.layout.count(row));
  }
  Array splits = Array::allocate(DType::int64, frame.leaves() + 1);
  write_row_splits(integers_of(size.unrepeated().values), splits.mutable_data<int64_t>());
  frame.axes.push_back(Axis::ragged(std::move(splits)));
}

ElementSpec from_sizes_rule(const Op& /*op*/, Specs args) {
  int64_t ragged_rank = 0;
  for (int64_t axis = 0; axis < std::ssize(args); ++axis) {
    if (is_vector(args[axis], axis, "each of dim_sizes")) ragged_rank = axis;
  }
  return shape_spec(Shape::filled(std::ssize(args), kUnknown), ragged_rank);
}

Tree from_dim_sizes(const Call& call) {
  Frame frame{call.rows};
  for (const Column& size : call.args)
    add_sized(frame, {size.stored().layout, as_int64(size.stored().values)});
  return hollow(std::move(frame));
}

/// Only the data can tell whether a partition whose size is not known is uniform.
ElementSpec size_rule(const Op& op, Specs args) {
  const Spec shaped = shaped_spec(args[0]);
  const int64_t axis = axis_of(op, shaped.rank());
  const bool is_dense = axis == 0 || axis > shaped.ragged_rank || (*shaped.shape)[axis] != kUnknown;
  return Spec{Kind::dense, DType::int64, is_dense ? std::optional(Shape()) : std::nullopt};
}

Tree dimension_size(const Call& call) {
  const Frame frame = shaped_frame(call.args[0]);
  const int64_t axis = axis_of(call.op, frame.rank());
  const Axis& own = frame.axes[axis];
  if (!own.is_ragged())
    return {{call.rows}, tabulate(call.rows, [&](int64_t row) { return own.size_in(row); })};
  return {{call.rows, {frame.merged(0, axis)}},
          tabulate(own.parents(), [&](int64_t parent) { return own.count(parent); })};
}

Tree is_ragged(const Call& call) {
  const Frame frame = shaped_frame(call.args[0]);
  return filled({call.rows},
                DenseColumn::repeated(
                    Tensor::scalar(frame.axes[axis_of(call.op, frame.rank())].is_ragged()), 1));
}

ElementSpec to_rank_rule(const Op& op, Specs args) {
  const Spec shaped = shaped_spec(args[0]);
  const int64_t rank = op.get<int64_t>("rank");
  check_limit(Limit::max_rank, rank, "the rank");
  if (rank < shaped.rank()) {
    throw argument_error("rank must be at least {}, not {}", shaped.rank(), rank);
  }
  const Spec result = broadcast_specs(shaped, Spec::dense(DType::int64, Shape::filled(rank, 1)));
  return shape_spec(*result.shape, result.ragged_rank);
}

/// Stricter than arithmetic, which also lets a size meet rows that all have that length.
void check_broadcasts(const Axis& own, const Axis& other, int64_t axis, int64_t rows) {
  if (own.is_ragged() && other.is_ragged()) return check_same_sizes(own, other, axis);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t a = own.size_in(row);
    const int64_t b = other.size_in(row);
    if (a == 1 || b == 1 || a == b) continue;
    const auto text = [](const Axis& any, int64_t size) {
      if (!any.is_ragged()) return std::to_string(size);
      Shape lengths;
      for (int64_t i = 0; i < std::min<int64_t>(any.parents(), 8); ++i)
        lengths.push_back(any.count(i));
      return fmt::format("the row lengths {}{}", to_string(lengths),
                         any.parents() > 8 ? "..." : "");
    };
    throw data_error("the sizes along axis {} do not broadcast: {} and {}", axis, text(own, a),
                     text(other, b));
  }
}

/// Both have the same axes before `axis`, and come to have the same along it.
void broadcast_axis(std::span<Tree, 2> pair, int64_t axis) {
  check_broadcasts(pair[0].axes[axis], pair[1].axes[axis], axis, pair[0].rows);
  const Axis target =
      broadcast_frames({pair[0].outer(axis + 1), pair[1].outer(axis + 1)}).axes.back();
  for (Tree& tree : pair) tree = stretch(tree, axis, target);
}

ElementSpec dimension_rule(const Op& op, Specs args) {
  Spec shaped = shaped_spec(args[0]);
  const int64_t axis = axis_of(op, shaped.rank());
  const bool makes_ragged = is_vector(args[1], axis, "lengths");
  (*shaped.shape)[axis] = kUnknown;
  return shape_spec(*shaped.shape, std::max(shaped.ragged_rank, makes_ragged ? axis : 0));
}

Tree broadcast_dimension(const Call& call) {
  const Tree shape = tree_of(call.args[0]);
  const int64_t axis = axis_of(call.op, shape.rank() - 1);
  Frame other = shape.outer(axis);
  add_sized(other, *call.integers("lengths"));
  std::array pair = {shape, hollow(std::move(other))};
  broadcast_axis(pair, axis);
  return pair[0];
}

Tree broadcast_shapes(const Call& call) {
  const int64_t rank = call.result.leaf().rank();
  std::array pair = {with_rank(tree_of(call.args[0]), rank),
                     with_rank(tree_of(call.args[1]), rank)};
  for (int64_t axis = 0; axis + 1 < rank; ++axis) broadcast_axis(pair, axis);
  return pair[0];
}

ElementSpec broadcast_to_rule(const Op& /*op*/, Specs args) {
  expect_not_sparse(args[0], "rt_input");
  Spec result = shaped_spec(args[1], args[0].dtype);
  if (args[0].rank() > result.rank()) {
    throw argument_error("{} cannot broadcast to rank {}", to_string(args[0]), result.rank());
  }
  broadcast_specs(result, args[0]);
  return result;
}

[[gnu::constructor(kDefineOps)]] void define_ragged_dynamic_shape_ops() {
  define_op(
      "RaggedTensorDynamicShape.from_tensor(rt_input)", "The shape of a dense or ragged value.",
      [](const Op&, Specs args) -> ElementSpec {
        expect_not_sparse(args[0], "rt_input");
        return shape_spec(*args[0].shape, args[0].ragged_rank);
      },
      tree_kernel([](const Call& call) { return hollow(frame_of(call.args[0])); }));
  define_op("RaggedTensorDynamicShape.from_dim_sizes(dim_sizes: list[int64])",
            "From a scalar for each uniform axis, and a vector of row lengths for each ragged one.",
            from_sizes_rule, tree_kernel(from_dim_sizes));
  define_op("RaggedTensorDynamicShape.dimension_size(self, axis: int)",
            "A scalar for a uniform axis, and the row lengths for a ragged one.", size_rule,
            tree_kernel(dimension_size));
  define_op(
      "RaggedTensorDynamicShape.is_ragged(self, axis: int)",
      "Whether the axis has a length for each row.",
      [](const Op& op, Specs args) -> ElementSpec {
        axis_of(op, shaped_spec(args[0]).rank());
        return Spec::dense(DType::boolean, {});
      },
      tree_kernel(is_ragged));
  define_op("RaggedTensorDynamicShape.broadcast_to_rank(self, rank: int)",
            "With outer axes of size 1 added.", to_rank_rule, tree_kernel([](const Call& call) {
              return with_rank(tree_of(call.args[0]), call.result.leaf().rank());
            }));
  define_op("RaggedTensorDynamicShape.broadcast_dimension(self, axis: int, lengths: tensor[int64])",
            "Broadcasts one axis against a scalar or a vector of row lengths. They must be equal, "
            "or a uniform side must be 1.",
            dimension_rule, tree_kernel(broadcast_dimension));
  define_op(
      "ragged.broadcast_dynamic_shape(shape_x, shape_y)",
      "The RaggedTensorDynamicShape that both broadcast to.",
      [](const Op&, Specs args) -> ElementSpec {
        const Spec result = broadcast_specs(shaped_spec(args[0]), shaped_spec(args[1]));
        return shape_spec(*result.shape, result.ragged_rank);
      },
      tree_kernel(broadcast_shapes));
  define_op("ragged.broadcast_to(rt_input, shape)",
            "A dense or ragged value, broadcast to a RaggedTensorDynamicShape.", broadcast_to_rule,
            tree_kernel([](const Call& call) {
              return broadcast_to(tree_of(call.args[0]), shaped_frame(call.args[1]));
            }));
}

}  // namespace
}  // namespace feedmill
