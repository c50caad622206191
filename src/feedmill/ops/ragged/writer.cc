#include "feedmill/ops/ragged/writer.h"

namespace feedmill {

RaggedWriter::RaggedWriter(const Spec& result, int64_t expected_values)
    : rank_(result.rank()),
      values_(result.dtype, expected_values),
      value_shapes_(rank_ - result.ragged_rank) {
  for (int64_t level = 0; level < result.ragged_rank; ++level)
    levels_.emplace_back().splits.append_int64(0);
}

void RaggedWriter::copy_outer_shape(const RaggedView& view, int64_t end_axis) {
  for (int64_t axis = 1; axis < end_axis && axis <= std::ssize(levels_); ++axis) {
    const int64_t parents = view.node_count(axis - 1);
    for (int64_t parent = 0; parent < parents; ++parent)
      add_children(axis, view.children(axis, parent).count);
  }
}

void RaggedWriter::copy(int64_t axis, const RaggedView& view, int64_t view_axis,
                        RaggedView::Nodes nodes) {
  for (++axis, ++view_axis; axis < rank_; ++axis, ++view_axis) {
    for (int64_t i = 0; axis <= std::ssize(levels_) && i < nodes.count; ++i) {
      add_children(axis, view.children(view_axis, nodes.first + i).count);
    }
    nodes = view.descendants(view_axis, nodes);
  }
  values_.append(view.values(), view.first_value() + nodes.first, nodes.count);
}

void RaggedWriter::end_row(const Shape& shape) {
  if (levels_.empty()) return value_shapes_.add(shape);
  value_shapes_.add(Shape{levels_.back().total} + shape.from_axis(std::ssize(levels_) + 1));
  for (Level& level : levels_) {
    const int64_t end = level.splits.size();
    level.shapes.add(Shape{end - std::exchange(level.row_start, end)});
    level.splits.append_int64(level.total = 0);
  }
}

Column RaggedWriter::finish() {
  std::vector<DenseColumn> parts = {{value_shapes_.finish(), values_.finish()}};
  for (Level& level : levels_) {
    parts.push_back({level.shapes.finish(), level.splits.finish().slice(0, level.row_start)});
  }
  return {levels_.empty() ? Kind::dense : Kind::ragged, std::move(parts)};
}

}  // namespace feedmill
