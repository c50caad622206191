#pragma once

#include "feedmill/ops/ragged/view.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {

/// Builds a dense or ragged column, row by row, from parts of dense and ragged values. Along each
/// axis, nodes must come in order; different axes may be written in any order.
class RaggedWriter {
 public:
  /// Only the dtype, rank and ragged rank of `result` count.
  RaggedWriter(const Spec& result, int64_t expected_values);

  /// Gives the next node before `axis` that many children. Does nothing unless `axis` is ragged.
  void add_children(int64_t axis, int64_t count) {
    if (axis == 0 || axis > std::ssize(levels_)) return;
    Level& level = levels_[axis - 1];
    level.splits.append_int64(level.total = checked_add(level.total, count));
  }

  /// Gives the axes before `end_axis` the very sizes that they have in the view.
  void copy_outer_shape(const RaggedView& view, int64_t end_axis);

  /// Copies some nodes along `view_axis` of a view, and all inside them, to be nodes along `axis`.
  /// The view must be dense wherever the result is.
  void copy(int64_t axis, const RaggedView& view, int64_t view_axis, RaggedView::Nodes nodes);

  /// Ends a row. Its sizes along ragged axes and, if it has any, along axis 0 are not read.
  void end_row(const Shape& shape);

  Column finish();

 private:
  struct Level {
    ArrayBuilder splits{DType::int64};  // Ends with the 0 of the row that comes next.
    LayoutBuilder shapes{1};
    int64_t row_start = 0;
    int64_t total = 0;
  };

  int64_t rank_;
  std::vector<Level> levels_;
  ArrayBuilder values_;
  LayoutBuilder value_shapes_;
};

}  // namespace feedmill
