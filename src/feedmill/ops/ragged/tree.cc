#include "feedmill/ops/ragged/tree.h"

namespace feedmill {
namespace {

/// The rows' splits, which each start at 0, as those of one axis.
Axis joined_splits(const DenseColumn& splits, int64_t parents) {
  if (splits.rows() == 1) return Axis::ragged(splits.values);
  Array all = Array::allocate(DType::int64, parents + 1);
  auto* out = all.mutable_data<int64_t>();
  *out = 0;
  for (int64_t row = 0; row < splits.rows(); ++row) {
    const int64_t base = *out;
    for (const int64_t split : splits.integers(row).subspan(1)) *++out = base + split;
  }
  return Axis::ragged(std::move(all));
}

void add_axis_of(const Layout& layout, int64_t axis, Frame& frame) {
  const int64_t size = layout.common_shape()[axis];
  if (size != kUnknown) return frame.add_uniform(size);
  frame.add_dense([&](int64_t row) { return layout.dim(row, axis); });
}

DenseColumn partition_of(const Frame& frame, int64_t axis) {
  const Axis& cut = frame.axes[axis];
  const Axis parents = frame.merged(0, axis);
  if (!cut.is_ragged()) {
    LayoutBuilder shapes(3);
    for (int64_t row = 0; row < frame.rows; ++row)
      shapes.add(Shape{parents.count(row), cut.size_in(row), 0});
    return {shapes.finish(), Array::allocate(DType::int64, 0)};
  }
  if (frame.rows == 1) return {Layout::uniform(1, {cut.parents() + 1}), cut.splits()};
  ArrayBuilder splits(DType::int64, cut.parents() + frame.rows);
  Layout layout = layout_of_lengths(frame.rows, [&](int64_t row) {
    const int64_t first = parents.begin(row);
    const int64_t count = parents.count(row) + 1;
    auto* out = splits.extend<int64_t>(count);
    for (int64_t i = 0; i < count; ++i) out[i] = cut.begin(first + i) - cut.begin(first);
    return count;
  });
  return {std::move(layout), splits.finish()};
}

Layout flat_layout_of(const Frame& frame, int64_t ragged_rank) {
  if (frame.rank() == 0) return Layout::uniform(frame.rows, {});
  const Axis first = frame.merged(0, ragged_rank + 1);
  Shape inner;
  for (int64_t axis = ragged_rank + 1; axis < frame.rank(); ++axis)
    inner.push_back(frame.axes[axis].size());
  if (inner.is_known()) {
    if (first.is_uniform() || frame.rows == 1)
      return Layout::uniform(frame.rows, Shape{first.count(0)} + inner);
    return Layout::from_offsets(first.splits(), inner);
  }
  LayoutBuilder shapes(inner.rank() + 1);
  for (int64_t row = 0; row < frame.rows; ++row) {
    shapes.add(frame.shape(row).replacing(0, ragged_rank + 1, {first.count(row)}));
  }
  return shapes.finish();
}

}  // namespace

Shape Frame::shape(int64_t row) const {
  Shape shape;
  for (const Axis& axis : axes) shape.push_back(axis.size_in(row));
  return shape;
}

int64_t Frame::bound(int64_t axis, int64_t row) const {
  if (!axes[axis].is_ragged()) return axes[axis].size_in(row);
  int64_t longest = 0;
  for (int64_t parent = first_node(axis, row), end = first_node(axis, row + 1); parent < end;
       ++parent) {
    longest = std::max(longest, axes[axis].count(parent));
  }
  return longest;
}

Axis Frame::merged(int64_t begin, int64_t end) const {
  if (end == begin + 1) return axes[begin];
  const std::span parts(axes.begin() + begin, axes.begin() + end);
  if (std::none_of(parts.begin(), parts.end(), std::mem_fn(&Axis::is_ragged))) {
    const auto product = [&](int64_t row) {
      int64_t size = 1;
      for (const Axis& part : parts) size = checked_multiply(size, part.size_in(row));
      return size;
    };
    if (std::all_of(parts.begin(), parts.end(), std::mem_fn(&Axis::is_uniform))) {
      return Axis::uniform(nodes(begin), product(0));
    }
    Frame frame = outer(begin);
    frame.add_dense(product);
    return frame.axes.back();
  }
  Array splits = Array::allocate(DType::int64, checked_add(nodes(begin), 1));
  for (int64_t parent = 0; parent < splits.size(); ++parent) {
    int64_t node = parent;
    for (const Axis& part : parts) node = part.begin(node);
    splits.mutable_data<int64_t>()[parent] = node;
  }
  return Axis::ragged(std::move(splits));
}

Error Frame::negative_dimension(int64_t size) {
  return argument_error("a dimension cannot be {}", size);
}

void Frame::add_by_row(const Axis& sizes) {
  Axis axis = sizes;
  if (rank() > 0) {
    int64_t row = -1;
    int64_t row_end = 0;
    axis = Axis::ragged(leaves(), [&](int64_t parent) {
      while (parent == row_end) row_end = first_node(rank(), ++row + 1);
      return sizes.count(row);
    });
  }
  axis.row_splits_ = sizes.splits();
  axes.push_back(std::move(axis));
}

Frame frame_of(const Column& column) {
  Frame frame{column.rows()};
  frame.axes.reserve(column.rank() + 1);
  const int64_t ragged_rank = column.ragged_rank();
  if (ragged_rank > 0) frame.add_dense([&](int64_t row) { return column.length(row); });
  for (int64_t level = 0; level < ragged_rank; ++level) {
    const DenseColumn& partition = column.partition(level);
    column.is_uniform(level) ? add_axis_of(partition.layout, 1, frame)
                             : frame.axes.push_back(joined_splits(partition, frame.leaves()));
  }
  const Layout& flat = column.stored().layout;
  for (int64_t axis = ragged_rank > 0 ? 1 : 0; axis < flat.rank(); ++axis)
    add_axis_of(flat, axis, frame);
  return frame;
}

Tree tree_of(const Column& column) {
  return {frame_of(column), column.stored().unrepeated().values};
}

Tree shared_tree_of(const Column& column) {
  return column.rows() > 1 && column.is_repeated() ? tree_of(column.slice(0, 1)) : tree_of(column);
}

Column column_of(const Tree& tree, int64_t ragged_rank) {
  Column column(DenseColumn{flat_layout_of(tree, ragged_rank), tree.values});
  if (ragged_rank > 0) column.kind = Kind::ragged;
  for (int64_t axis = 1; axis <= ragged_rank; ++axis)
    column.parts.push_back(partition_of(tree, axis));
  return column;
}

Layout dense_layout_of(const Frame& frame) { return flat_layout_of(frame, 0); }

Kernel tree_kernel(std::function<Tree(const Call&)> function) {
  return [function = std::move(function)](const Call& call) -> Columns {
    return column_of(function(call), call.result.leaf().ragged_rank);
  };
}

Frame common_outer(const Frame& a, const Frame& b, int64_t end) {
  Frame common = a.outer(end);
  for (int64_t axis = 0; axis < end; ++axis) {
    check_same_sizes(a.axes[axis], b.axes[axis], axis);
    if (b.axes[axis].is_ragged()) common.axes[axis] = b.axes[axis];
  }
  return common;
}

}  // namespace feedmill
