#include "feedmill/ops/ragged/overlay.h"

#include <algorithm>
#include <numeric>

#include "feedmill/ops/array/take.h"
#include "feedmill/ops/ragged/rearrange.h"

namespace feedmill {
namespace {

/// Adds to `frame` the axis of `own`, whose parents lie at the leaves `places` of it.
void add_largest(Frame& frame, const Axis& own, Dims places) {
  if (!own.is_ragged()) return frame.add_dense([&](int64_t row) { return own.size_in(row); });
  std::vector<int64_t> sizes(frame.leaves());
  for (int64_t node = 0; node < own.parents(); ++node) {
    if (places[node] >= 0) sizes[places[node]] = std::max(sizes[places[node]], own.count(node));
  }
  frame.axes.push_back(Axis::ragged(frame.leaves(), [&](int64_t leaf) { return sizes[leaf]; }));
}

}  // namespace

Overlay overlay(const Frame& frame, int64_t axis) {
  Frame outer = frame.outer(axis);
  outer.add_uniform(1);
  const Array parents = tabulate(frame.nodes(axis), [](int64_t parent) { return parent; });
  return overlay_at(frame, axis + 1, std::move(outer),
                    spread(frame.outer(axis + 1), axis, parents).values, axis);
}

Overlay overlay_at(const Frame& frame, int64_t depth, Frame outer, Array targets,
                   int64_t group_depth) {
  int64_t last =
      std::max(frame.rank() - 1, depth);  // From this depth on, a node's leaves are one run.
  while (last > depth && !frame.axes[last].is_ragged()) --last;
  for (int64_t axis = depth; axis < frame.rank(); ++axis) {
    const Axis& own = frame.axes[axis];
    add_largest(outer, own, integers_of(targets));
    if (axis >= last) continue;
    Array children = Array::allocate(DType::int64, own.children());
    for (int64_t node = 0; node < own.parents(); ++node) {
      const std::span places(children.mutable_data<int64_t>() + own.begin(node), own.count(node));
      const int64_t target = integers_of(targets)[node];
      target < 0 ? std::fill(places.begin(), places.end(), kNowhere)
                 : std::iota(places.begin(), places.end(), outer.axes.back().begin(target));
    }
    targets = std::move(children);
  }
  const Axis items = outer.merged(outer.rank() - (frame.rank() - last), outer.rank());
  if (items.size() != 1) {
    targets = tabulate(targets.size(), [&, nodes = integers_of(targets)](int64_t run) {
      return nodes[run] < 0 ? kNowhere : items.begin(nodes[run]);
    });
  }
  return {std::move(outer), frame.merged(last, frame.rank()), std::move(targets),
          frame.merged(group_depth, last)};
}

Column reduced_column(Tree tree, const Shape& chosen, const Spec& result) {
  Frame frame{tree.rows};
  for (int64_t axis = 0; axis < tree.rank(); ++axis) {
    const Axis& own = tree.axes[axis];
    if (chosen[axis] != 0 && result.rank() < tree.rank()) continue;
    // A ragged axis is left with one parent in each row if all axes before it are reduced.
    const bool is_dense = frame.rank() == 0 || frame.rank() > result.ragged_rank;
    own.is_ragged() && is_dense ? frame.add_dense([&](int64_t row) { return own.count(row); })
                                : frame.axes.push_back(own);
  }
  return column_of({std::move(frame), std::move(tree.values)}, result.ragged_rank);
}

}  // namespace feedmill
