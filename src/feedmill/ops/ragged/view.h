#pragma once

#include <algorithm>

#include "feedmill/tensor/column.h"

namespace feedmill {

/// One dense or ragged row of a column, as a tree. The nodes along each axis are numbered from 0;
/// the root is node 0 above axis 0, and the nodes along the last axis are the row's values.
class RaggedView {
 public:
  struct Children {
    int64_t first;
    int64_t count;
  };

  RaggedView(const Column& column, int64_t row) : column_(column), row_(row) {}

  int64_t rank() const { return column_.ragged_rank() + flat().rank(); }
  /// Where value 0 stands in the column's stored values.
  int64_t first_value() const { return flat().begin(row_); }

  /// The nodes along `axis` that lie in `parent`, a node of the axis before.
  Children children(int64_t axis, int64_t parent) const {
    if (axis == 0) return {0, column_.length(row_)};
    if (axis <= column_.ragged_rank()) {
      const Dims splits = column_.splits(axis - 1).integers(row_);
      return {splits[parent], splits[parent + 1] - splits[parent]};
    }
    const int64_t size = flat().dim(row_, axis - column_.ragged_rank());
    return {parent * size, size};
  }

  /// The largest size along `axis`.
  int64_t bound(int64_t axis) const {
    if (axis == 0 || axis > column_.ragged_rank()) return children(axis, 0).count;
    const Dims splits = column_.splits(axis - 1).integers(row_);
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
  const Layout& flat() const { return column_.stored().layout; }

  template <class Visit>
  void walk(int64_t axis, int64_t node, Shape& index, const Visit& visit) const {
    if (axis == index.rank()) return visit(index, first_value() + node);
    const auto [first, count] = children(axis, node);
    for (index[axis] = 0; index[axis] < count; ++index[axis]) {
      walk(axis + 1, first + index[axis], index, visit);
    }
  }

  const Column& column_;
  int64_t row_;
};

}  // namespace feedmill
