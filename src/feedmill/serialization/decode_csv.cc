#include "feedmill/serialization/decode_csv.h"

#include "feedmill/ops/checks.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/strings/each_string.h"
#include "feedmill/serialization/csv_parser.h"

namespace feedmill {
namespace {

struct Decoding : Opaque {
  explicit Decoding(const Op& op) {
    const auto& delimiter = op.get<std::string>("field_delim");
    if (delimiter.size() != 1)
      throw argument_error("field_delim must be one character, not {}", quote(delimiter));
    dialect = {.syntax = {delimiter[0], '\n', op.get<bool>("use_quote_delim")},
               .na_values = {op.get<std::string>("na_value")}};
    const Features defaults = decode_features(op.get<std::string>("record_defaults"));
    const auto* selected = op.find<Shape>("select_cols");
    if (defaults.empty() || (selected != nullptr && selected->rank() != std::ssize(defaults)))
      throw argument_error("record_defaults must have one item for each column that is read");
    for (int64_t i = 0; i < std::ssize(defaults); ++i) {
      const int64_t field = selected != nullptr ? (*selected)[i] : i;
      if (field < width || field >= kMostFields)
        throw argument_error("select_cols must rise from 0, and stay below {}, but is {}",
                             kMostFields, to_string(*selected));
      const Feature& feature = defaults[i].second;
      if (feature.form > Feature::Form::fixed_len || feature.shape.rank() > 0)
        throw type_error("each of record_defaults must be a dtype or a scalar");
      columns.push_back({{std::to_string(field),
                          csv_dtype_for(feature.dtype.value_or(DType::string)),
                          {},
                          feature,
                          {}},
                         field});
      width = field + 1;
    }
    ignores_rest = selected != nullptr;
  }

  static constexpr int64_t kMostFields = 1 << 20;
  CsvDialect dialect;
  std::vector<CsvColumn> columns;
  int64_t width = 0;
  bool ignores_rest = false;
};

ElementSpec decode_csv_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::dense, "records");
  expect_dtype(args[0], DType::string, "records");
  std::vector<ElementSpec> results;
  for (const CsvColumn& column : op.prepared<Decoding>().columns)
    results.emplace_back(with_dtype(args[0], column.column.dtype()));
  return ElementSpec::tuple(std::move(results));
}

/// The records up to the last field that is read. A record is one row, whatever line breaks it has.
Array shortened(const Array& records, const Decoding& decoding) {
  ArrayBuilder kept(DType::string, records.size());
  for (int64_t i = 0; i < records.size(); ++i) {
    const std::string_view record = records.string_at(i);
    const auto fields = split_fields(record, decoding.dialect.syntax);
    if (record.find_first_not_of("\r\n", fields.back().end() - record.begin()) !=
        std::string_view::npos)
      throw data_error("a line break stands outside quotes in {}", quote(record));
    const bool is_cut = decoding.ignores_rest && std::ssize(fields) > decoding.width;
    kept.append_string(is_cut ? std::string_view(record.begin(), fields[decoding.width - 1].end())
                              : record);
  }
  return kept.finish();
}

Columns decode_csv_kernel(const Call& call) {
  const auto& decoding = call.op.prepared<Decoding>();
  const DenseColumn records = call.args[0].stored().unrepeated();
  const bool is_plain = !decoding.ignores_rest && !characters_of(records.values).contains('\n');
  Columns::Leaves leaves =
      parse_csv(is_plain ? records.values : shortened(records.values, decoding), decoding.dialect,
                decoding.width, decoding.columns, nullptr);
  for (Column& column : leaves) column.parts[0].layout = records.layout;
  return {call.result.structure(), std::move(leaves)};
}

[[gnu::constructor(kDefineOps)]] void define_decode_csv_ops() {
  OpDefinition& definition = define_op(
      "io.decode_csv(records: tensor[string], record_defaults: str, field_delim: str = ',', "
      "use_quote_delim: bool = True, na_value: str = '', select_cols: ints = None)",
      "A tuple with a tensor for each column. Each of `record_defaults` is a value, or a dtype if "
      "the column has no default.",
      decode_csv_rule, decode_csv_kernel);
  definition.prepare = [](const Op& op) { return std::make_shared<Decoding>(op); };
  definition.result_count = [](const Op& op) {
    return std::ssize(op.prepared<Decoding>().columns);
  };
}

}  // namespace

Expr io::decode_csv(const Expr& records, const std::vector<Feature>& record_defaults,
                    const DecodeCsvOptions& options) {
  Features named;
  for (const Feature& feature : record_defaults) named.emplace_back("", feature);
  return Expr::apply(
      Op("io.decode_csv",
         {{"record_defaults", encode_features(named)},
          {"field_delim", std::string(1, options.field_delim)},
          {"use_quote_delim", options.use_quote_delim},
          {"na_value", options.na_value},
          {"select_cols", options.select_cols ? Attribute(*options.select_cols) : Attribute()}}),
      {records});
}

}  // namespace feedmill
