#pragma once

#include <algorithm>

#include "feedmill/tensor/column.h"

namespace feedmill {

/// One dense or ragged row of a column, as a tree. The nodes along each axis are numbered from 0;
/// the root is node 0 above axis 0, and the nodes along the last axis are the row's values.
class RaggedView {
 public:
  /// Consecutive nodes along one axis.
  struct Nodes {
    int64_t first;
    int64_t count;
  };

  RaggedView(const Column& column, int64_t row) : column_(&column), row_(row) {}

  int64_t rank() const { return ragged_rank() + flat().rank(); }
  int64_t ragged_rank() const { return column_->ragged_rank(); }
  bool is_ragged(int64_t axis) const { return axis > 0 && axis <= ragged_rank(); }
  /// The column's stored values, and where this row's value 0 stands in them.
  const Array& values() const { return column_->stored().values; }
  int64_t first_value() const { return flat().begin(row_); }

  /// The nodes along `axis` that lie in `parents`, which are nodes of the axis before.
  Nodes descendants(int64_t axis, Nodes parents) const {
    if (is_ragged(axis)) {
      const int64_t* splits = column_->splits(axis - 1).row_data<int64_t>(row_) + parents.first;
      return {splits[0], splits[parents.count] - splits[0]};
    }
    const int64_t size = size_of(axis);
    return {parents.first * size, parents.count * size};
  }
  Nodes children(int64_t axis, int64_t parent) const { return descendants(axis, {parent, 1}); }

  /// How many nodes there are along `axis`; 1 for the axis -1 of the root.
  int64_t node_count(int64_t axis) const {
    Nodes nodes{0, 1};
    for (int64_t i = 0; i <= axis; ++i) nodes = descendants(i, nodes);
    return nodes.count;
  }

  /// kUnknown along a ragged axis.
  int64_t size_of(int64_t axis) const {
    if (axis == 0) return column_->length(row_);
    return is_ragged(axis) ? kUnknown : flat().dim(row_, axis - ragged_rank());
  }
  Shape shape() const {
    Shape shape;
    for (int64_t axis = 0; axis < rank(); ++axis) shape.push_back(size_of(axis));
    return shape;
  }

  /// The largest size along `axis`.
  int64_t bound(int64_t axis) const {
    if (!is_ragged(axis)) return size_of(axis);
    const Dims splits = column_->splits(axis - 1).integers(row_);
    int64_t longest = 0;
    for (size_t i = 1; i < splits.size(); ++i)
      longest = std::max(longest, splits[i] - splits[i - 1]);
    return longest;
  }
  Shape bounding_shape() const {
    Shape shape;
    for (int64_t axis = 0; axis < rank(); ++axis) shape.push_back(bound(axis));
    return shape;
  }

  /// Calls `visit(index, place in the stored values)` for each value, in row-major order.
  template <class Visit>
  void for_each_value(const Visit& visit) const {
    Shape index = Shape::filled(rank(), 0);
    if (flat().count(row_) > 0) walk(0, 0, index, visit);
  }

 private:
  const Layout& flat() const { return column_->stored().layout; }

  template <class Visit>
  void walk(int64_t axis, int64_t node, Shape& index, const Visit& visit) const {
    if (axis == index.rank()) return visit(index, first_value() + node);
    const auto [first, count] = children(axis, node);
    for (index[axis] = 0; index[axis] < count; ++index[axis])
      walk(axis + 1, first + index[axis], index, visit);
  }

  const Column* column_;
  int64_t row_;
};

/// Throws unless the two have the same sizes everywhere along the axes before `end_axis`.
void check_same_outer_shape(const RaggedView& a, const RaggedView& b, int64_t end_axis);

}  // namespace feedmill
