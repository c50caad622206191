#include <map>

#include "feedmill/ops/array/pad_rows.h"
#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/sparse/convert.h"
#include "feedmill/serialization/example.h"
#include "feedmill/serialization/example_columns.h"
#include "feedmill/serialization/table_column.h"

namespace feedmill {
namespace {

using example::Field;
using example::Lists;
using example::Map;
using FeatureForm = Feature::Form;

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
      return (map_ == Map::features ? example::from_features : example::from_feature_lists)(field,
                                                                                            lists);
    });
  }

  Columns without_records(const Layout& batches, WantedFields wanted) const {
    return each_wanted(wanted, [&](const Field&, size_t i) {
      const Spec spec = stacked_spec(spec_.leaves()[i], 0);
      Shape shape = *spec.shape;
      for (int64_t axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] == kUnknown && spec.kind != Kind::ragged) shape[axis] = 0;
      }
      const Column column = example::empty_rows(Spec::dense(spec.dtype, shape), batches.rows());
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
