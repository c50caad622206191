#pragma once

#include "feedmill/ops/ragged/tree.h"

// What reductions and scans along any axis have in common.
namespace feedmill {

/// The children of each parent along an axis, laid over each other from their starts.
struct Overlay {
  Frame frame;   ///< With size 1 along the axis, and inside it the largest sizes.
  Axis runs;     ///< Cuts the original leaves into runs that stay together.
  Array places;  ///< The leaf of `frame` at which each run starts.
  Axis groups;   ///< The runs of each parent.
};

Overlay overlay(const Frame& frame, int64_t axis);

/// The general form: the nodes at `depth` go to the leaves `targets` of `outer`, or nowhere if
/// negative. Nodes with different ancestors at `group_depth` must have different targets.
Overlay overlay_at(const Frame& frame, int64_t depth, Frame outer, Array targets,
                   int64_t group_depth);

/// The column of a tree that has size 1 along the `chosen` axes, which go unless `result` has them.
Column reduced_column(Tree tree, const Shape& chosen, const Spec& result);

}  // namespace feedmill
