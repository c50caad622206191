#include "feedmill/ops/array/pad_rows.h"

#include "feedmill/ops/ragged/view.h"
#include "feedmill/ops/sparse/stack.h"
#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

struct Padder {
  const RaggedView& view;
  const Array& values;
  const Array& padding;
  int64_t padding_index;
  ArrayBuilder& out;

  void write(int64_t axis, int64_t node, Dims shape) const {
    const auto [first, count] = view.children(axis, node);
    const Dims inner = shape.subspan(1);
    const int64_t inner_count = inner.empty() ? 1 : element_count(inner);
    if (inner.empty()) {
      out.append(values, view.first_value() + first, count);
    } else if (inner_count > 0) {
      for (int64_t i = 0; i < count; ++i) write(axis + 1, first + i, inner);
    }
    out.append_copies(padding, padding_index, (shape[0] - count) * inner_count);
  }
};

Error too_large(const Shape& shape, int64_t item, const Shape& padded_shape) {
  return data_error("item {} of the batch has shape {}, which exceeds the padded shape {}", item,
                    to_string(shape), describe(padded_shape));
}

/// The shape that a group's rows are padded to. `size(row, axis)` gives the rows' own shapes.
template <class Size>
Shape target_shape(const Layout& groups, int64_t group, const Shape& padded_shape,
                   const Size& size) {
  const int64_t first = groups.begin(group);
  Shape target = padded_shape;
  for (int64_t axis = 0; axis < target.rank(); ++axis) {
    for (int64_t row = first; row < first + groups.count(group); ++row) {
      target[axis] = std::max(target[axis], size(row, axis));
      if (padded_shape[axis] == kUnknown || target[axis] == padded_shape[axis]) continue;
      for (int64_t i = 0; i < target.rank(); ++i) target[i] = size(row, i);
      throw too_large(target, row - first, padded_shape);
    }
  }
  return Shape{groups.count(group)} + target;
}

Column pad_sparse(const Column& column, const Layout& groups, const Shape& padded_shape) {
  Column result = stack_sparse(column, groups);
  ArrayBuilder shapes(DType::int64);
  for (int64_t group = 0; group < groups.rows(); ++group) {
    const Shape shape = target_shape(groups, group, padded_shape, [&](int64_t row, int64_t axis) {
      return column.dense_shape().integers(row)[axis];
    });
    for (const int64_t size : shape) shapes.append_int64(size);
  }
  result.parts[kDenseShapePart].values = shapes.finish();
  return result;
}

}  // namespace

void append_padded(const Column& column, int64_t row, Dims shape, const Array& padding,
                   int64_t padding_index, ArrayBuilder& out) {
  const DenseColumn& stored = column.stored();
  if (shape.size() <= 1) {
    const int64_t count = stored.layout.count(row);
    out.append(stored.values, stored.layout.begin(row), count);
    if (!shape.empty()) out.append_copies(padding, padding_index, shape[0] - count);
    return;
  }
  const RaggedView view(column, row);
  Padder{view, stored.values, padding, padding_index, out}.write(0, 0, shape);
}

Column pad_and_stack_rows(const Column& column, const Layout& groups, const Shape& padded_shape,
                          const Array& padding) {
  if (column.kind == Kind::sparse) return pad_sparse(column, groups, padded_shape);
  const Layout& rows = column.stored().layout;
  const bool is_ragged = column.ragged_rank() > 0;
  LayoutBuilder shapes(padded_shape.rank() + 1);
  for (int64_t group = 0; group < groups.rows(); ++group) {
    shapes.add(target_shape(groups, group, padded_shape, [&](int64_t row, int64_t axis) {
      return is_ragged ? RaggedView(column, row).bound(axis) : rows.dim(row, axis);
    }));
  }
  Layout layout = shapes.finish();
  if (!rows.is_repeated() && layout.value_count() == rows.value_count()) {
    return DenseColumn{std::move(layout), column.stored().values};  // Nothing needs padding.
  }

  ArrayBuilder out(column.dtype(), layout.value_count());
  for (int64_t group = 0; group < groups.rows(); ++group) {
    const Shape shape = layout.shape(group).from_axis(1);
    for (int64_t i = 0; i < groups.count(group); ++i) {
      append_padded(column, groups.begin(group) + i, shape, padding, 0, out);
    }
  }
  return DenseColumn{std::move(layout), out.finish()};
}

}  // namespace feedmill
