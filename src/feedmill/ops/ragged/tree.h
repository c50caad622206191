#pragma once

#include "feedmill/ops/op.h"
#include "feedmill/ops/ragged/axis.h"

// A dense or ragged column as one tree, so that an op is written once for both kinds and for all
// rows of a block. The nodes at depth 0 are the rows, axis `a` leads from depth `a` to the next,
// and the deepest nodes are the values. At each depth, nodes are numbered in row-major order.

namespace feedmill {

/// A tree's shape.
struct Frame {
  int64_t rows = 1;
  std::vector<Axis> axes = {};

  int64_t rank() const { return std::ssize(axes); }
  int64_t nodes(int64_t depth) const { return depth == 0 ? rows : axes[depth - 1].children(); }
  int64_t leaves() const { return nodes(rank()); }
  /// kUnknown along ragged axes.
  Shape shape(int64_t row) const;
  /// The largest size along an axis in a row.
  int64_t bound(int64_t axis, int64_t row) const;
  /// The first node at `depth` that lies in a row. Takes `rows` too.
  int64_t first_node(int64_t depth, int64_t row) const {
    for (int64_t axis = 0; axis < depth; ++axis) row = axes[axis].begin(row);
    return row;
  }
  /// The row that stands for `row` in a tree that may hold a repeated column once.
  int64_t root(int64_t row) const { return rows == 1 ? 0 : row; }

  /// The axes before `end`.
  Frame outer(int64_t end) const { return {rows, {axes.begin(), axes.begin() + end}}; }
  /// The axes from `begin` up to `end` as one; it is dense if they all are.
  Axis merged(int64_t begin, int64_t end) const;

  // These add an innermost axis.
  void add_uniform(int64_t size) { axes.push_back(Axis::uniform(leaves(), size)); }
  template <class RowSize>
  void add_dense(const RowSize& size) {
    int64_t first = 0;
    bool differ = false;
    const auto checked = [&](int64_t row) {
      const int64_t own = size(row);
      if (own < 0) throw negative_dimension(own);
      if (row == 0) first = own;
      differ |= own != first;
      return own;
    };
    if (rows == 1) return add_uniform(checked(0));
    const Axis sizes = Axis::ragged(rows, checked);
    differ ? add_by_row(sizes) : add_uniform(first);
  }
  /// The size in each row, or along a ragged `model` for each of its parents, is
  /// `resize(row, size)`. `model` has this frame's leaves as parents.
  template <class Resize>
  void add_resized(const Axis& model, const Resize& resize) {
    if (!model.is_ragged())
      return add_dense([&](int64_t row) { return resize(row, model.size_in(row)); });
    const Axis by_row = merged(0, rank());
    int64_t row = 0;
    axes.push_back(Axis::ragged(leaves(), [&](int64_t parent) {
      while (parent >= by_row.begin(row + 1)) ++row;
      return resize(row, model.count(parent));
    }));
  }

 private:
  static Error negative_dimension(int64_t size);
  void add_by_row(const Axis& sizes);
};

struct Tree : Frame {
  Array values;
};

Frame frame_of(const Column& column);
Tree tree_of(const Column& column);
/// The same, but with just one row if the column is repeated; see Frame::root.
Tree shared_tree_of(const Column& column);
/// The axes after `ragged_rank` must be dense.
Column column_of(const Tree& tree, int64_t ragged_rank);

/// Requires dense axes.
Layout dense_layout_of(const Frame& frame);

/// The kernel of an op whose result is one dense or ragged value.
Kernel tree_kernel(std::function<Tree(const Call& call)> function);

/// Throws unless the frames have the same sizes everywhere along the axes before `end`. Gives those
/// axes, each ragged if it is so in either.
Frame common_outer(const Frame& a, const Frame& b, int64_t end);

}  // namespace feedmill
