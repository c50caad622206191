#include "feedmill/sources/csv_dataset.h"

#include <fmt/ranges.h>

#include <mutex>

#include "feedmill/ops/checks.h"
#include "feedmill/ops/strings/each_string.h"
#include "feedmill/runtime/fork_safe_mutex.h"
#include "feedmill/serialization/content.h"
#include "feedmill/serialization/csv_parser.h"
#include "feedmill/serialization/csv_types.h"
#include "feedmill/sources/file_set.h"
#include "feedmill/sources/text_format.h"

namespace feedmill {
namespace {

constexpr int64_t kRowsForDTypes = 100'000;
constexpr int64_t kRowsForDecimal = 1000;
constexpr int64_t kRowsOfEachFile = 32;

void check(const CsvOptions& options) {
  expect_at_least(options.max_line_bytes, 1, "max_line_bytes");
  expect_at_least(options.skip_rows.value_or(0), 0, "skip_rows");
  if (options.decimal.value_or('.') != '.' && options.decimal != ',')
    throw argument_error("decimal must be a point or a comma");
  const char delimiter = options.field_delim.value_or(',');
  if (delimiter <= 0 || delimiter == '"' || delimiter == '\n' || delimiter == '\r')
    throw argument_error(
        "field_delim must be an ASCII character other than a quote or a line break");
}

/// A file's layout, and its first rows.
struct Sample {
  Sample(RecordReader& reader, char terminator, const CsvOptions& options, int64_t count)
      : head(find_csv_head(reader, terminator, options)),
        rows(sample_rows(reader, head, options, count)),
        names(head.names) {
    // A delimiter at the end of each line makes no column, but pandas's index is one.
    for (size_t field = 0; field < names.size(); ++field) {
      const bool has_values =
          std::ranges::any_of(rows, [&](const auto& row) { return !row[field].empty(); });
      if (names[field].empty() && has_values) names[field] = fmt::format("column_{}", field);
    }
  }

  std::vector<std::string> column_names() const {
    std::vector<std::string> named = names;
    std::erase(named, "");
    return named;
  }

  std::vector<SampledColumn> find(const Features& columns) const {
    std::map<std::string_view, int64_t> fields;  // -1 for a name that stands twice.
    for (int64_t field = 0; field < std::ssize(names); ++field) {
      if (const auto [place, is_new] = fields.emplace(names[field], field); !is_new)
        place->second = -1;
    }
    std::vector<SampledColumn> found;
    for (const auto& [name, feature] : columns) {
      const std::optional<int64_t> field =
          fields.contains(name) ? fields.at(name) : find_column(names, name);
      if (!field) throw no_such_column(name, column_names());
      if (*field < 0)
        throw data_error("two columns are named {}; give them others with column_names",
                         quote(name));
      found.push_back({name, *field, feature.dtype});
    }
    return found;
  }

  CsvHead head;
  CsvRows rows;
  std::vector<std::string> names;
};

/// The first files' samples, with the columns that are read and the dialect of each.
struct Evidence {
  Evidence(const FileSet& files, const CsvOptions& options) : columns(options.columns) {
    const bool is_typed = !columns.empty() && std::ranges::all_of(columns, [](const auto& column) {
      return column.second.dtype.has_value();
    });
    if (is_typed && !files.can_sample()) return;
    for (const FileHead& head : files.heads(options.encoding, options.max_line_bytes)) {
      try {
        with_path(head.path, [&] {
          add(Sample(*head.reader, head.terminator, options,
                     is_typed ? kRowsForDecimal : kRowsForDTypes),
              options);
        });

        if (dialect && path.empty()) path = head.path;
      } catch (const Error&) {  // A later file's error comes in its place.
        if (!dialect) throw;
      }
    }
    if (!dialect && !is_typed)
      throw data_error("there is no row to tell the columns; give them with their dtypes");
  }

  void add(const Sample& sample, const CsvOptions& options) {
    if (sample.names.empty()) return;
    if (!dialect) names = sample.column_names();
    for (size_t i = 0; !dialect && options.columns.empty() && i < names.size(); ++i)
      columns.emplace_back(names[i], Feature());
    const std::vector<SampledColumn> found = sample.find(columns);
    const CsvDialect own = find_dialect(sample.head.syntax, sample.rows, found, options, dialect);
    if (!dialect) dialect = own;
    surveys.resize(found.size());
    for (const auto& row : sample.rows) {
      for (size_t i = 0; i < found.size(); ++i) {
        if (!found[i].dtype) surveys[i].add(row[found[i].field], own);
      }
    }
  }

  CsvColumn typed(size_t number, const Defaults& defaults) const {
    const std::string& name = columns[number].first;
    Feature feature = columns[number].second;
    const Value* fill = default_for(name, defaults);
    const bool is_inferred = !feature.dtype;
    if (is_inferred)
      feature.dtype = with_path(path, [&] {
        return with_context("column " + quote(name), [&] { return surveys[number].dtype(fill); });
      });
    TableColumn column(name, csv_dtype_for(*feature.dtype), {}, feature, defaults);
    if (is_inferred && fill == nullptr && is_floating(column.dtype()))
      column.fill_with(Tensor::scalar(std::numeric_limits<double>::quiet_NaN()));
    return {column, 0, is_inferred};
  }

  Features columns;
  // Of the first file that has any rows.
  std::string path;
  std::vector<std::string> names;
  std::optional<CsvDialect> dialect;
  std::vector<DTypeSurvey> surveys;
};

/// What all files have in common, and a decoder for each way in which they differ.
class CsvTable {
 public:
  CsvTable(const Evidence& evidence, CsvOptions options)
      : options_(std::move(options)),
        features_(columns_or_all(evidence.columns, {})),
        usual_(evidence.dialect) {
    std::vector<ElementSpec::Field> specs;
    std::vector<std::string> names = evidence.names;
    for (size_t i = 0; i < features_.size(); ++i) {
      const TableColumn& column =
          columns_.emplace_back(evidence.typed(i, options_.defaults)).column;
      features_[i].second.dtype = column.dtype();
      specs.emplace_back(column.path(), column.spec());
      if (!options_.columns.empty()) names.push_back(column.path());
    }
    check_defaults(options_.defaults, names);
    spec_ = ElementSpec::dict(std::move(specs));
  }

  const ElementSpec& spec() const { return spec_; }

  std::string describe() const {
    std::string text = fmt::format("{} {} {:d} {} {:d} {} {}\n", options_.header,
                                   options_.column_names, options_.field_delim.value_or(0),
                                   options_.na_values, options_.decimal.value_or(0),
                                   options_.skip_rows.value_or(-1), options_.use_quote_delim);
    for (const CsvColumn& column : columns_) text += column.column.describe();
    return text;
  }

  FileStart start(RecordReader& reader) {
    const Sample sample(reader, start_text(reader), options_, kRowsOfEachFile);
    Arrangement arrangement{{sample.head.syntax}, std::ssize(sample.names)};
    if (!sample.names.empty()) {
      const std::vector<SampledColumn> found = sample.find(features_);
      if (options_.columns.empty() && sample.column_names().size() > found.size())
        throw data_error("it has columns that the first file lacks; name those to read in columns");
      arrangement.dialect = find_dialect(sample.head.syntax, sample.rows, found, options_, usual_);
      for (const SampledColumn& column : found) arrangement.fields.push_back(column.field);
    }
    reader.go_to(sample.head.data);
    return {line_cutter(csv_lines(sample.head.syntax, options_)), decoder_for(arrangement)};
  }

 private:
  struct Arrangement {
    CsvDialect dialect;
    int64_t width;
    std::vector<int64_t> fields = {};  // Of each column.

    bool operator==(const Arrangement&) const = default;
  };

  std::shared_ptr<const Decoder> decoder_for(const Arrangement& arrangement) {
    const std::lock_guard lock(mutex_);
    const auto known =
        std::ranges::find(decoders_, arrangement, &decltype(decoders_)::value_type::first);
    if (known != decoders_.end()) return known->second;
    std::vector<CsvColumn> columns = columns_;
    for (size_t i = 0; i < arrangement.fields.size(); ++i) columns[i].field = arrangement.fields[i];
    const bool has_text = std::ranges::any_of(
        columns, [](const CsvColumn& column) { return column.column.dtype() == DType::string; });
    const auto decode = [=, all = spec_.structure()](const Array& framed, WantedFields wanted) {
      if (arrangement.fields.empty()) throw data_error("the file's first row could not be read");
      if (has_text) expect_utf8_text(characters_of(framed));
      return Columns(wanted_of(all, wanted),
                     parse_csv(framed, arrangement.dialect, arrangement.width, columns, wanted));
    };
    return decoders_.emplace_back(arrangement, std::make_shared<const Decoder>(decode)).second;
  }

  CsvOptions options_;
  Features features_;
  std::optional<CsvDialect> usual_;
  std::vector<CsvColumn> columns_;
  ElementSpec spec_;
  ForkSafeMutex mutex_;
  std::vector<std::pair<Arrangement, std::shared_ptr<const Decoder>>> decoders_;
};

}  // namespace

Dataset CsvDataset(const Filenames& filenames, const CsvOptions& options,
                   const ReadOptions& reading) {
  const std::string name = "CsvDataset";
  return with_context(name, [&] {
    check(options);
    const FileSet files(filenames, reading);
    const auto table = std::make_shared<CsvTable>(Evidence(files, options), options);
    return files.read({name, table->describe(), table->spec(), text_input(options.encoding),
                       [table](RecordReader& reader) { return table->start(reader); }});
  });
}

}  // namespace feedmill
