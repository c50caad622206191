#include "feedmill/serialization/example_columns.h"

#include <numeric>

#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/ragged/construct.h"
#include "feedmill/ops/sparse/convert.h"
#include "feedmill/ops/sparse/order.h"
#include "feedmill/serialization/table_column.h"

namespace feedmill::example {
namespace {

using FeatureForm = Feature::Form;

DenseColumn as_column(const Lists& lists) {
  return {Layout::from_offsets(lists.lists.splits()), lists.values};
}

/// Cuts each row's first dimension into pieces of one length.
Column with_uniform_rows(const Column& column, int64_t length) {
  const Tree inner = tree_of(column);
  Tree tree{{column.rows()}, inner.values};
  tree.add_dense([&](int64_t row) {
    if (column.length(row) % length != 0)
      throw data_error("there are {} values, which is no multiple of {}", column.length(row),
                       length);
    return column.length(row) / length;
  });
  tree.add_uniform(length);
  tree.axes.insert(tree.axes.end(), inner.axes.begin() + 1, inner.axes.end());
  return column_of(tree, column.ragged_rank() > 0 ? column.ragged_rank() + 1 : 0);
}

Column sparse_rows(const Field& field, const std::vector<Lists>& all) {
  const Lists& values = all[field.keys[0]];
  const Shape& size = field.feature.shape;
  const int64_t rank = size.rank();
  Array indices = Array::allocate(DType::int64, values.values.size() * rank);
  auto* const out = indices.mutable_data<int64_t>();
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Lists& own = all[field.keys[axis + 1]];
    for (int64_t row = 0; row < own.lists.parents(); ++row) {
      if (own.lists.count(row) != values.lists.count(row))
        throw data_error("{} has {} indices for {} values", quote(field.feature.index_keys[axis]),
                         own.lists.count(row), values.lists.count(row));
    }
    for (int64_t i = 0; i < own.values.size(); ++i)
      out[i * rank + axis] = own.values.data<int64_t>()[i];
  }
  check_sparse_indices(out, values.values.size(), size);
  DenseColumn stored = as_column(values);
  std::vector<int64_t> order;
  for (int64_t row = 0; row < stored.rows() && !field.feature.already_sorted; ++row) {
    const int64_t first = stored.layout.begin(row);
    const Entries entries{out + first * rank, stored.layout.count(row), rank};
    if (is_canonical(entries)) continue;
    if (order.empty()) order.resize(stored.values.size()), std::ranges::iota(order, 0);
    const SortedEntries sorted = sort_entries(entries);
    std::ranges::copy(integers_of(sorted.indices), out + first * rank);
    for (int64_t i = 0; i < entries.count; ++i)
      order[first + i] = first + integers_of(sorted.order)[i];
  }
  if (!order.empty()) stored.values = take(stored.values, order);
  return Column::sparse({stored.layout.with_inner_shape({rank}), indices}, stored,
                        DenseColumn::repeated({array_of(Dims(size)), {rank}}, stored.rows()));
}

/// One row for each list of the values.
Column partitioned_rows(const Field& field, const std::vector<Lists>& all) {
  Column column = as_column(all[field.keys[0]]);
  auto key = field.keys.rbegin();
  for (auto partition = field.feature.partitions.rbegin();
       partition != field.feature.partitions.rend() && column.rows() > 0; ++partition) {
    column = partition->length > 0
                 ? with_uniform_rows(column, partition->length)
                 : with_partition(column, partition->encoding, as_column(all[*key++]));
  }
  column.kind = Kind::ragged;
  return column;
}

}  // namespace

Spec spec_of(const Field& field, Map map) {
  const Feature& feature = field.feature;
  const DType dtype = *feature.dtype;
  const Shape steps = Shape::filled(map == Map::feature_lists ? 1 : 0, kUnknown);
  if (field.gives_length) return Spec::dense(DType::int64, {});
  if (feature.form == FeatureForm::fixed_len) return Spec::dense(dtype, feature.shape);
  if (feature.form == FeatureForm::fixed_len_sequence)
    return Spec::dense(dtype, Shape{kUnknown} + feature.shape);
  if (feature.form == FeatureForm::var_len) return Spec::sparse(dtype, steps + Shape{kUnknown});
  if (feature.form == FeatureForm::sparse) return Spec::sparse(dtype, feature.shape);
  Spec spec = Spec::ragged(dtype, steps + Shape{kUnknown}, steps.rank());
  for (const Partition& partition : feature.partitions) {
    spec.shape->push_back(partition.length > 0 ? partition.length : kUnknown);
    if (partition.length == 0) spec.ragged_rank = spec.rank() - 1;
  }
  return spec;
}

Column empty_rows(const Spec& spec, int64_t rows) {
  Tree tree{{rows}, Array::zero(spec.dtype).slice(0, 0)};
  for (const int64_t size : *spec.shape) {
    tree.axes.push_back(size == kUnknown ? Axis::uniform(tree.leaves(), 0).as_ragged()
                                         : Axis::uniform(tree.leaves(), size));
  }
  return ragged_rows(tree);
}

Column from_features(const Field& field, const std::vector<Lists>& all) {
  const Lists& own = all[field.keys[0]];
  const Feature& feature = field.feature;
  switch (feature.form) {
    case FeatureForm::fixed_len:
      return fixed_rows(own.lists, own.values, feature,
                        [&](int64_t row) { return !own.is_present.data<bool>()[row]; });
    case FeatureForm::fixed_len_sequence: {
      const Column steps = with_uniform_rows(as_column(own), element_count(feature.shape));
      return DenseColumn{steps.stored().layout.with_inner_shape(feature.shape), own.values};
    }
    case FeatureForm::var_len:
      return sparse_from_tree({{own.lists.parents(), {own.lists}}, own.values},
                              /*keeps_zeros=*/true);
    case FeatureForm::sparse:
      return sparse_rows(field, all);
    default:
      return partitioned_rows(field, all);
  }
}

Column from_feature_lists(const Field& field, const std::vector<Lists>& all) {
  const Lists& own = all[field.keys[0]];
  const Feature& feature = field.feature;
  const int64_t rows = own.steps.parents();
  const Layout steps = Layout::from_offsets(own.steps.splits());
  if (field.gives_length)
    return DenseColumn::scalars(tabulate(rows, [&](int64_t row) { return steps.count(row); }));
  if (feature.form == FeatureForm::var_len)
    return sparse_from_tree({{rows, {own.steps, own.lists}}, own.values}, /*keeps_zeros=*/true);
  if (feature.form == FeatureForm::ragged) {
    for (const size_t key : field.keys) check_same_sizes(all[key].steps, own.steps, 0);
    return steps.value_count() > 0 ? stack_rows(partitioned_rows(field, all), steps)
                                   : empty_rows(spec_of(field, Map::feature_lists), rows);
  }
  const int64_t size = element_count(feature.shape);
  for (int64_t row = 0; row < rows; ++row) {
    if (!feature.allow_missing && !own.is_present.data<bool>()[row])
      throw data_error("it is missing; allow_missing=True reads that as no steps");
    for (int64_t step = 0; step < steps.count(row); ++step) {
      const int64_t found = own.lists.count(steps.begin(row) + step);
      if (found != size)
        throw data_error(
            "step {} has {} values, but the shape {} takes {}; a RaggedFeature takes any number",
            step, found, to_string(feature.shape), size);
    }
  }
  return DenseColumn{steps.with_inner_shape(feature.shape), own.values};
}

}  // namespace feedmill::example
