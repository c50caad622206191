#include "feedmill/ops/ragged/stack.h"

#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/ragged/tree.h"

namespace feedmill {
namespace {

/// A vector of splits for each group; `append_lengths(row, add)` adds a row's share of lengths.
template <class AppendLengths>
DenseColumn splits_by_group(const Layout& groups, int64_t expected_size,
                            const AppendLengths& append_lengths) {
  ArrayBuilder splits(DType::int64, expected_size + groups.rows());
  Layout layout = layout_of_lengths(groups.rows(), [&](int64_t group) {
    const int64_t start = splits.size();
    int64_t total = 0;
    splits.append_int64(0);
    for (int64_t i = 0; i < groups.count(group); ++i) {
      append_lengths(groups.begin(group) + i,
                     [&](int64_t length) { splits.append_int64(total += length); });
    }
    return splits.size() - start;
  });
  return {std::move(layout), splits.finish()};
}

}  // namespace

Column stack_ragged(const Column& column, const Layout& groups) {
  std::vector<DenseColumn> parts = {merge_rows(column.stored(), groups)};
  parts.push_back(splits_by_group(groups, column.rows(),
                                  [&](int64_t row, const auto& add) { add(column.length(row)); }));
  for (int64_t level = 0; level < column.ragged_rank(); ++level) {
    const DenseColumn& inner = column.partition(level);
    if (column.is_uniform(level)) {
      parts.push_back(merge_rows(inner, groups));
      continue;
    }
    parts.push_back(splits_by_group(groups, inner.values.size(), [&](int64_t row, const auto& add) {
      const Dims splits = inner.integers(row);
      for (size_t i = 1; i < splits.size(); ++i) add(splits[i] - splits[i - 1]);
    }));
  }
  return {Kind::ragged, std::move(parts)};
}

Column unstack_ragged(const Column& column) {
  const Tree tree = tree_of(column);
  const Axis& slices = tree.axes[0];
  Frame frame{slices.children()};
  for (const Axis& axis : std::span(tree.axes).subspan(1)) {
    if (axis.is_uniform() || axis.is_ragged()) {
      frame.axes.push_back(axis);
    } else {
      frame.add_dense([&](int64_t slice) { return axis.size_in(slices.parent_of(slice)); });
    }
  }
  Column result = column_of({std::move(frame), tree.values}, column.ragged_rank() - 1);
  result.kind = Kind::ragged;
  return result;
}

}  // namespace feedmill
