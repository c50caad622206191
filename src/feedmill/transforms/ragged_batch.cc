#include "feedmill/transforms/ragged_batch.h"

#include "feedmill/engine/signature.h"
#include "feedmill/ops/ragged/tree.h"
#include "feedmill/transforms/grouping.h"

namespace feedmill {
namespace {

/// What `batch` makes ragged along all dimensions of unknown size.
Spec as_ragged(Spec spec) {
  if (spec.kind != Kind::dense || !spec.shape || spec.shape->is_known()) return spec;
  spec.kind = Kind::ragged;
  for (spec.ragged_rank = spec.rank() - 1; (*spec.shape)[spec.ragged_rank] != kUnknown;)
    --spec.ragged_rank;
  spec.shape =
      spec.shape->replacing(0, spec.ragged_rank + 1, Shape::filled(spec.ragged_rank + 1, kUnknown));
  return spec;
}

Column as_ragged(const Column& column, const Spec& spec) {
  if (column.kind != Kind::dense || spec.kind != Kind::ragged) return column;
  Tree tree = tree_of(column);
  for (int64_t axis = 1; axis <= spec.ragged_rank; ++axis)
    tree.axes[axis] = tree.axes[axis].as_ragged();
  return {Kind::ragged, column_of(tree, spec.ragged_rank).parts};
}

}  // namespace

Transform ragged_batch(int64_t batch_size, bool drop_remainder) {
  const auto spec = [](const ElementSpec& input, int64_t size) {
    if (!has_known_ranks(input))
      throw argument_error("the ranks of {} must be known; give them in output_signature",
                           to_string(input));
    return batched_spec(input.map([](const Spec& leaf) { return as_ragged(leaf); }), size);
  };
  return [=](const Dataset& input) {
    const auto combine = [=](const Columns& rows, const Layout& groups) {
      const ElementSpec given = settled_spec(input, rows);
      const auto ragged = [&](const Column& column, size_t leaf) {
        return as_ragged(column, as_ragged(given.leaves()[leaf]));
      };
      return batched(rows.map_named(ragged), groups);
    };
    return grouped(input, {"ragged_batch", "", batch_size, drop_remainder, spec, combine});
  };
}

}  // namespace feedmill
