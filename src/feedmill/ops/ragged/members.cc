// The ops that read a ragged value's partitions, or make it dense.

#include <numeric>

#include "feedmill/ops/array/pad_rows.h"
#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"

namespace feedmill {
namespace {

/// The splits of one level, without `front` at the start and `back` at the end of each row's.
DenseColumn splits_of(const Column& x, int64_t level, int64_t front, int64_t back) {
  Frame frame = frame_of(x);
  frame.axes[level + 1] = frame.axes[level + 1].as_ragged();
  DenseColumn splits = column_of({frame, x.stored().values}, x.ragged_rank()).partition(level);
  if (front + back == 0) return splits;
  std::vector<Range> ranges;
  Layout layout = layout_of_lengths(splits.rows(), [&](int64_t row) {
    return ranges
        .emplace_back(
            Range{0, splits.layout.begin(row) + front, splits.layout.count(row) - front - back})
        .count;
  });
  return {std::move(layout), join(std::array{&splits.values}, ranges)};
}

void define_splits(const std::string& name, int64_t front, int64_t back, std::string_view doc) {
  const auto rule = [=](const Op&, Specs args) -> ElementSpec {
    expect_kind(args[0], Kind::ragged, "the value");
    return Spec::dense(DType::int64, {add_sizes((*args[0].shape)[0], 1 - front - back)});
  };
  define_op(fmt::format("RaggedTensor.{}(self)", name), doc, rule,
            [=](const Call& call) -> Columns { return splits_of(call.args[0], 0, front, back); });
}

ElementSpec nested_rule(const Op& /*op*/, Specs args) {
  expect_kind(args[0], Kind::ragged, "the value");
  return ElementSpec::tuple(
      std::vector<ElementSpec>(args[0].ragged_rank, Spec::dense(DType::int64, {kUnknown})));
}

Columns nested_row_splits(const Call& call) {
  std::vector<Columns> levels;
  for (int64_t level = 0; level < call.args[0].ragged_rank(); ++level)
    levels.emplace_back(splits_of(call.args[0], level, 0, 0));
  return Columns::tuple(std::move(levels));
}

ElementSpec lengths_rule(const Op& op, Specs args) {
  const Spec& x = args[0];
  const int64_t axis = axis_of(op, x.rank());
  if (x.kind == Kind::sparse && axis != 1)
    throw argument_error("a sparse value has row lengths only along axis 1");
  return Spec::with_ragged_rank(DType::int64, x.shape->before_axis(axis),
                                std::clamp<int64_t>(axis - 1, 0, x.ragged_rank));
}

/// The lengths of a sparse value's rows are their numbers of entries.
Tree entry_counts(const Column& x) {
  Frame frame{x.rows()};
  frame.add_dense([&](int64_t row) { return x.length(row); });
  Array counts = tabulate(frame.leaves(), [](int64_t) { return int64_t{0}; });
  for (int64_t row = 0; row < x.rows(); ++row) {
    int64_t* out = counts.mutable_data<int64_t>() + frame.axes[0].begin(row);
    const Dims indices = x.indices().integers(row);
    for (size_t i = 0, rank = x.rank(); i < indices.size(); i += rank) ++out[indices[i]];
  }
  return {std::move(frame), std::move(counts)};
}

Tree row_lengths(const Call& call) {
  if (call.args[0].kind == Kind::sparse) return entry_counts(call.args[0]);
  const Frame frame = frame_of(call.args[0]);
  const int64_t axis = axis_of(call.op, frame.rank());
  return {frame.outer(axis), tabulate(frame.nodes(axis), [own = frame.axes[axis]](int64_t parent) {
            return own.count(parent);
          })};
}

Tree value_rowids(const Call& call) {
  const Frame frame = frame_of(call.args[0]);
  const Axis& rows = frame.axes[0];
  Array numbers = Array::allocate(DType::int64, rows.children());
  for (int64_t row = 0; row < call.rows; ++row) {
    int64_t* first = numbers.mutable_data<int64_t>() + rows.begin(row);
    std::iota(first, first + rows.count(row), 0);
  }
  return {{call.rows, {frame.merged(0, 2)}}, spread(frame.outer(2), 1, numbers).values};
}

ElementSpec to_tensor_rule(const Op& op, Specs args) {
  expect_not_sparse(args[0], "the value");
  if (const Spec* fill = op.given(args, "default_value")) expect_scalar(*fill, "default_value");
  Shape shape = *args[0].shape;
  if (const Spec* operand = op.given(args, "shape")) {
    expect_index_vector(*operand, shape.rank(), "shape");
    const Shape wanted =
        shape_operand(op, *operand, "shape").value_or(Shape::filled(shape.rank(), kUnknown));
    for (int64_t axis = 0; axis < shape.rank(); ++axis) {
      if (wanted[axis] != kUnknown || !op.is_constant("shape")) shape[axis] = wanted[axis];
    }
  }
  return Spec::dense(args[0].dtype, shape);
}

Columns to_tensor(const Call& call) {
  const Frame frame = frame_of(call.args[0]);
  const std::optional<DenseColumn> wanted = call.integers("shape");
  LayoutBuilder shapes(frame.rank());
  for (int64_t row = 0; row < call.rows; ++row) {
    Shape shape = wanted ? Shape(wanted->integers(row)) : Shape::filled(frame.rank(), kUnknown);
    if (shape.rank() != frame.rank())
      throw data_error("shape must hold {} numbers, not {}", frame.rank(), shape.rank());
    for (int64_t axis = 0; axis < frame.rank(); ++axis) {
      if (shape[axis] == kUnknown) shape[axis] = frame.bound(axis, row);
    }
    element_count(shape);
    shapes.add(shape);
  }
  const Layout layout = shapes.finish();
  return DenseColumn{layout, pad_rows(call.args[0], layout, call.fill_values("default_value"))};
}

[[gnu::constructor(kDefineOps)]] void define_ragged_members_ops() {
  define_splits("row_splits", 0, 0, "Where each row starts in `values`, and where the last ends.");
  define_splits("row_starts", 0, 1, "Where each row starts in `values`.");
  define_splits("row_limits", 1, 0, "Where each row ends in `values`.");
  define_op("RaggedTensor.nested_row_splits(self)",
            "A tuple of each ragged dimension's row splits, outermost first.", nested_rule,
            nested_row_splits);
  define_op("RaggedTensor.row_lengths(self, axis: int = 1)",
            "The lengths of the rows along `axis`, in the shape of the axes before it.",
            lengths_rule, tree_kernel(row_lengths));
  define_op(
      "RaggedTensor.value_rowids(self)", "The row of each of `values`.",
      [](const Op&, Specs args) -> ElementSpec {
        expect_kind(args[0], Kind::ragged, "the value");
        return Spec::dense(DType::int64, {kUnknown});
      },
      tree_kernel(value_rowids));
  define_op("RaggedTensor.to_tensor(self: T, default_value: T = None, shape: tensor[int64] = None)",
            "A dense value, filled up with zeros or empty strings by default. Rows are cut or "
            "filled to `shape`, where None means the largest size.",
            to_tensor_rule, to_tensor);
}

}  // namespace
}  // namespace feedmill
