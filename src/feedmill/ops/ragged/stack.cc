#include "feedmill/ops/ragged/stack.h"

#include "feedmill/ops/array/stack.h"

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
    const DenseColumn& inner = column.splits(level);
    parts.push_back(splits_by_group(groups, inner.values.size(), [&](int64_t row, const auto& add) {
      const Dims splits = inner.integers(row);
      for (size_t i = 1; i < splits.size(); ++i) add(splits[i] - splits[i - 1]);
    }));
  }
  return {Kind::ragged, std::move(parts)};
}

Column unstack_ragged(const Column& column) {
  const int64_t inner_levels = column.ragged_rank() - 1;
  std::vector<ArrayBuilder> splits;
  std::vector<LayoutBuilder> split_shapes(inner_levels, LayoutBuilder(1));
  for (int64_t level = 1; level <= inner_levels; ++level) splits.emplace_back(DType::int64);
  const Layout& flat = column.stored().layout;
  LayoutBuilder value_shapes(flat.rank());

  for (int64_t row = 0; row < column.rows(); ++row) {
    const Dims outer = column.splits(0).integers(row);
    Shape shape = flat.shape(row);
    for (size_t slice = 1; slice < outer.size(); ++slice) {
      int64_t begin = outer[slice - 1];
      int64_t end = outer[slice];
      for (int64_t level = 0; level < inner_levels; ++level) {
        const Dims inner = column.splits(level + 1).integers(row);
        for (int64_t i = begin; i <= end; ++i) splits[level].append_int64(inner[i] - inner[begin]);
        split_shapes[level].add(Shape{end - begin + 1});
        begin = inner[begin];
        end = inner[end];
      }
      shape[0] = end - begin;
      value_shapes.add(shape);
    }
  }

  std::vector<DenseColumn> parts = {{value_shapes.finish(), column.stored().unrepeated().values}};
  for (int64_t level = 0; level < inner_levels; ++level) {
    parts.push_back({split_shapes[level].finish(), splits[level].finish()});
  }
  return {Kind::ragged, std::move(parts)};
}

}  // namespace feedmill
