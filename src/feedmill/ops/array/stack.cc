#include "feedmill/ops/array/stack.h"

#include "feedmill/ops/ragged/stack.h"
#include "feedmill/ops/sparse/stack.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

/// The shape, from `axis` inward, that the rows of a group must share.
Shape shared_shape(const Layout& rows, const Layout& groups, int64_t group, int64_t axis) {
  const int64_t first = groups.begin(group);
  for (int64_t row = first + 1; row < first + groups.count(group); ++row) {
    for (int64_t i = axis; i < rows.rank(); ++i) {
      if (rows.dim(row, i) == rows.dim(first, i)) continue;
      throw data_error(
          "item 0 of the batch has shape {} and item {} has shape {}; padded_batch takes shapes "
          "that differ",
          to_string(rows.shape(first)), row - first, to_string(rows.shape(row)));
    }
  }
  return rows.shape(first).from_axis(axis);
}

DenseColumn stack_dense(const DenseColumn& column, const Layout& groups) {
  const Layout& rows = column.layout;
  Array values = column.unrepeated().values;
  if (rows.is_uniform()) return {groups.with_inner_shape(rows.common_shape()), std::move(values)};
  LayoutBuilder shapes(rows.rank() + 1);
  for (int64_t group = 0; group < groups.rows(); ++group) {
    shapes.add(Shape{groups.count(group)} + shared_shape(rows, groups, group, 0));
  }
  return {shapes.finish(), std::move(values)};
}

/// Throws if two components' first dimensions, as far as `length(leaf)` knows them, differ.
template <class Length>
void check_same_length(const Structure& structure, const Length& length) {
  size_t model = 0;
  for (size_t leaf = 1; leaf < structure.leaf_count(); ++leaf) {
    if (length(model) == kUnknown) model = leaf;
    if (length(leaf) == kUnknown || length(leaf) == length(model)) continue;
    throw data_error("the first dimensions differ: {} has {} and {} has {}",
                     structure.name_of_leaf(model), length(model), structure.name_of_leaf(leaf),
                     length(leaf));
  }
}

}  // namespace

Layout groups_of(int64_t size, int64_t rows) {
  if (rows % size == 0) return Layout::uniform(rows / size, {size});
  return layout_of_lengths(rows / size + 1,
                           [&](int64_t group) { return std::min(size, rows - group * size); });
}

Spec stacked_spec(const Spec& spec, int64_t size) {
  Spec stacked = spec;
  if (spec.shape) stacked.shape = Shape{size} + *spec.shape;
  if (spec.kind == Kind::ragged) {
    ++stacked.ragged_rank;
    if (spec.shape) (*stacked.shape)[1] = kUnknown;
  }
  return stacked;
}

Column stack_rows(const Column& column, const Layout& groups) {
  if (column.kind == Kind::sparse) return stack_sparse(column, groups);
  if (column.kind == Kind::ragged) return stack_ragged(column, groups);
  return stack_dense(column.stored(), groups);
}

Spec unstacked_spec(const Spec& spec) {
  if (spec.shape && spec.rank() == 0) {
    throw argument_error("a scalar ({}) has no first dimension to slice", to_string(spec));
  }
  Spec slice = spec;
  if (spec.shape) slice.shape = spec.shape->from_axis(1);
  if (spec.value_kind() == Kind::ragged) {
    --slice.ragged_rank;
  } else {
    slice.kind = spec.value_kind();
  }
  return slice;
}

Layout unstacked_layout(const Layout& rows) {
  if (rows.shares_inner_shape()) {
    int64_t slices = 0;
    for (int64_t row = 0; row < rows.rows(); ++row) slices = checked_add(slices, rows.dim(row, 0));
    return Layout::uniform(slices, rows.common_shape().from_axis(1));
  }
  LayoutBuilder shapes(rows.rank() - 1);
  for (int64_t row = 0; row < rows.rows(); ++row) {
    const Shape inner = rows.shape(row).from_axis(1);
    for (int64_t i = 0; i < rows.dim(row, 0); ++i) shapes.add(inner);
  }
  return shapes.finish();
}

Column unstack_rows(const Column& column) {
  if (column.kind == Kind::sparse) return unstack_sparse(column);
  if (column.ragged_rank() > 0) return unstack_ragged(column);
  return DenseColumn{unstacked_layout(column.stored().layout), column.stored().unrepeated().values};
}

ElementSpec unstacked_spec(const ElementSpec& spec) {
  const Structure& structure = spec.structure();
  if (spec.leaves().empty()) throw argument_error("{} has nothing to slice", structure.to_string());
  ElementSpec slice = spec.map_named([](const Spec& leaf, size_t) { return unstacked_spec(leaf); });
  check_same_length(structure, [&](size_t leaf) {
    const auto& shape = spec.leaves()[leaf].shape;
    return shape ? (*shape)[0] : kUnknown;
  });
  return slice;
}

Block unstack_block(const Block& block) {
  const auto& columns = block.columns.leaves();
  unstacked_spec(block.columns.map([](const Column& column) { return column.spec(); }));
  for (int64_t row = 0; row < block.rows && columns.size() > 1; ++row) {
    check_same_length(block.columns.structure(),
                      [&](size_t leaf) { return columns[leaf].length(row); });
  }
  Block slices;
  slices.columns =
      block.columns.map_named([](const Column& column, size_t) { return unstack_rows(column); });
  slices.rows = slices.columns.leaves()[0].rows();
  if (block.origins.data() != nullptr) {
    slices.origins = Buffer::allocate(slices.rows, sizeof(Origin));
    auto* out = slices.origins.data<Origin>();
    for (int64_t row = 0; row < block.rows; ++row) {
      out = std::fill_n(out, columns[0].length(row), block.origins.data<Origin>()[row]);
    }
  }
  return slices;
}

DenseColumn merge_rows(const DenseColumn& column, const Layout& groups) {
  const Layout& rows = column.layout;
  const auto length = [&](int64_t group) {
    if (rows.rank() == 1 && !rows.is_repeated())
      return rows.begin(groups.begin(group) + groups.count(group)) -
             rows.begin(groups.begin(group));
    int64_t total = 0;
    for (int64_t i = 0; i < groups.count(group); ++i) total += rows.dim(groups.begin(group) + i, 0);
    return total;
  };
  Array values = column.unrepeated().values;
  if (rows.shares_inner_shape()) {
    return {layout_of_lengths(groups.rows(), length, rows.common_shape().from_axis(1)),
            std::move(values)};
  }
  LayoutBuilder shapes(rows.rank());
  for (int64_t group = 0; group < groups.rows(); ++group) {
    shapes.add(Shape{length(group)} + shared_shape(rows, groups, group, 1));
  }
  return {shapes.finish(), std::move(values)};
}

}  // namespace feedmill
