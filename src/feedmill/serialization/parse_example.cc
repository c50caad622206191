#include <numeric>

#include "feedmill/ops/array/pad_rows.h"
#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/ragged/construct.h"
#include "feedmill/ops/sparse/convert.h"
#include "feedmill/ops/sparse/order.h"
#include "feedmill/serialization/example.h"
#include "feedmill/serialization/example_lists.h"
#include "feedmill/serialization/table_column.h"

namespace feedmill {
namespace {

using example::Lists;
using example::Map;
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

/// A feature, and the numbers of the keys that it reads: that of its values first.
struct Field {
  std::string name;
  Feature feature;
  std::vector<size_t> keys = {};
  bool gives_length = false;
};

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

/// That many rows of the spec, each without values.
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

class Parser : public Opaque {
 public:
  Parser(const Op& op, Map map, bool gives_lengths) : map_(map) {
    std::vector<example::Key> keys;
    std::vector<ElementSpec::Field> specs;
    std::map<std::string, size_t> numbers;
    for (auto& [name, feature] :
         columns_or_all(decode_features(op.get<std::string>("features")), {})) {
      Field& field = fields_.emplace_back(Field{name, feature, {}, gives_lengths});
      with_context("feature " + quote(field.name), [&] { check(field.feature); });
      const auto read = [&](const std::string& key, DType dtype) {
        field.keys.push_back(numbers.emplace(key, keys.size()).first->second);
        if (field.keys.back() == keys.size()) keys.push_back({key, dtype});
        if (keys[field.keys.back()].dtype != dtype)
          throw argument_error("the key {} is read as {} and as {}", quote(key),
                               name_of(keys[field.keys.back()].dtype), name_of(dtype));
      };
      read(feature.value_key.empty() ? name : feature.value_key, *feature.dtype);
      for (const std::string& key : feature.index_keys) read(key, DType::int64);
      for (const Partition& partition : feature.partitions) {
        if (partition.length == 0) read(partition.key, DType::int64);
      }
      specs.emplace_back(name, spec_of(field, map));
    }
    if (fields_.empty()) throw argument_error("there are no features");
    spec_ = ElementSpec::dict(std::move(specs));
    key_count_ = keys.size();
    reader_.emplace(map, std::move(keys));
  }

  ElementSpec spec(const Spec& serialized) const {
    expect_kind(serialized, Kind::dense, "serialized");
    expect_dtype(serialized, DType::string, "serialized");
    if (serialized.rank() > 1)
      throw argument_error("serialized must be one record or a vector of them, but is {}",
                           to_string(serialized));
    return serialized.rank() == 0 ? spec_ : spec_.map([&](const Spec& leaf) {
      return stacked_spec(leaf, (*serialized.shape)[0]);
    });
  }

  Columns run(const Call& call) const {
    const DenseColumn records = call.args[0].stored().unrepeated();
    if (records.layout.rank() == 0) return parse(records.values, call.wanted);
    try {
      if (records.values.size() == 0) return without_records(records.layout, call.wanted);
      const Columns rows = parse(records.values, call.wanted);
      return rows.map_named([&](const Column& column, size_t leaf) {
        return batched(column, feature_named(rows, leaf), records.layout);
      });
    } catch (const Error&) {
      for (int64_t i = 0; i < records.values.size() && call.rows == 1; ++i)
        with_context(fmt::format("item {} of the batch", i),
                     [&] { parse(records.values.slice(i, 1), call.wanted); });
      throw;
    }
  }

 private:
  void check(const Feature& feature) const {
    if (feature.form == FeatureForm::as_stored || !feature.dtype)
      throw type_error("it must be a feature such as FixedLenFeature, and not a bare dtype");
    if (example::list_field(*feature.dtype) == 0)
      throw type_error("records hold int64, float32 and string values, not {}; cast after parsing",
                       name_of(*feature.dtype));
    if (map_ == Map::feature_lists &&
        (feature.form == FeatureForm::fixed_len || feature.form == FeatureForm::sparse))
      throw type_error(
          "a feature list takes a FixedLenSequenceFeature, VarLenFeature or RaggedFeature");
    if (map_ == Map::features && feature.form == FeatureForm::fixed_len_sequence &&
        !feature.allow_missing)
      throw argument_error(
          "outside a feature list, a FixedLenSequenceFeature needs allow_missing=True");
    for (const Partition& partition : feature.partitions) {
      if ((partition.encoding == "uniform_row_length") != (partition.length != 0))
        throw argument_error("only uniform_row_length has a length");
    }
  }

  const Feature& feature_named(const Columns& columns, size_t leaf) const {
    const bool has_all = columns.leaves().size() == fields_.size();
    return fields_[has_all ? leaf : spec_.structure().index_of(columns.structure().keys()[leaf])]
        .feature;
  }

  /// A dict of `make(field, number)` for the fields that are wanted.
  template <class Make>
  Columns each_wanted(WantedFields wanted, const Make& make) const {
    Columns::Leaves columns;
    columns.reserve(fields_.size());
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (!is_wanted(wanted, fields_[i].name)) continue;
      try {
        columns.push_back(make(fields_[i], i));
      } catch (Error& error) {
        error.add_context("feature " + quote(fields_[i].name));
        throw;
      }
    }
    return {wanted_of(spec_.structure(), wanted), std::move(columns)};
  }

  Columns parse(const Array& records, WantedFields wanted) const {
    std::vector<bool> keys(key_count_);
    for (const Field& field : fields_) {
      for (const size_t key : field.keys) keys[key] = keys[key] || is_wanted(wanted, field.name);
    }
    const std::vector<Lists> lists = reader_->read(records, keys);
    return each_wanted(wanted, [&](const Field& field, size_t) {
      return (map_ == Map::features ? from_features : from_feature_lists)(field, lists);
    });
  }

  Columns without_records(const Layout& batches, WantedFields wanted) const {
    return each_wanted(wanted, [&](const Field&, size_t i) {
      const Spec spec = stacked_spec(spec_.leaves()[i], 0);
      Shape shape = *spec.shape;
      for (int64_t axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] == kUnknown && spec.kind != Kind::ragged) shape[axis] = 0;
      }
      const Column column = empty_rows(Spec::dense(spec.dtype, shape), batches.rows());
      return spec.kind == Kind::sparse ? sparse_from_tree(tree_of(column), /*keeps_zeros=*/true)
                                       : column;
    });
  }

  static Column batched(const Column& rows, const Feature& feature, const Layout& batches) {
    if (feature.form != FeatureForm::fixed_len_sequence || rows.rank() == 0)
      return stack_rows(rows, batches);
    return pad_and_stack_rows(
        rows, batches, {Shape{kUnknown} + feature.shape},
        feature.default_value ? feature.default_value->values() : Array::zero(rows.dtype()));
  }

  Map map_;
  std::vector<Field> fields_;
  ElementSpec spec_;
  size_t key_count_ = 0;
  std::optional<example::ListReader> reader_;
};

void define_parser(std::string_view name, std::string_view doc, Map map, bool gives_lengths) {
  OpDefinition& definition = define_op(
      fmt::format("{}(serialized: tensor[string], features: str)", name), doc,
      [](const Op& op, Specs args) { return op.prepared<Parser>().spec(args[0]); },
      [](const Call& call) { return call.op.prepared<Parser>().run(call); });
  definition.prepare = [=](const Op& op) {
    return std::make_shared<Parser>(op, map, gives_lengths);
  };
  definition.skips_fields = true;
}

[[gnu::constructor(kDefineOps)]] void define_parse_example_ops() {
  define_parser("io.parse_example",
                "A dict of the features of one tf.Example, or of a vector of them.", Map::features,
                false);
  define_parser("io.parse_feature_lists", "The second result of `parse_sequence_example`.",
                Map::feature_lists, false);
  define_parser("io.count_feature_lists", "The third result of `parse_sequence_example`.",
                Map::feature_lists, true);
}

Expr parsed(std::string_view op, const Expr& serialized, const Features& features) {
  return Expr::apply(Op(op, {{"features", encode_features(features)}}), {serialized});
}

}  // namespace

Expr io::parse_example(const Expr& serialized, const Features& features) {
  return parsed("io.parse_example", serialized, features);
}

Expr io::parse_sequence_example(const Expr& serialized, const Features& context_features,
                                const Features& sequence_features) {
  if (context_features.empty() && sequence_features.empty())
    throw argument_error("io.parse_sequence_example: there are no features");
  Features dense = sequence_features;
  std::erase_if(dense, [](const auto& entry) {
    return entry.second.form != FeatureForm::fixed_len_sequence;
  });
  const auto part = [&](std::string_view op, const Features& features) {
    return features.empty() ? Expr::nest(Nest<Expr>::dict({})) : parsed(op, serialized, features);
  };
  return Expr::nest(Nest<Expr>::tuple({part("io.parse_example", context_features),
                                       part("io.parse_feature_lists", sequence_features),
                                       part("io.count_feature_lists", dense)}));
}

}  // namespace feedmill
