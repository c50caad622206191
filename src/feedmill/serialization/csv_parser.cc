#include "feedmill/serialization/csv_parser.h"

#include <numeric>

#include "feedmill/ops/strings/numbers.h"
#include "feedmill/serialization/tiles.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

static_assert(kMostTileRows <= kMostShortNumbers);

/// Reads one column of tile after tile.
class ColumnReader {
 public:
  ColumnReader(const CsvColumn& column, const CsvDialect& dialect, int64_t rows)
      : column_(column), dialect_(dialect), values_(csv_dtype_for(column.column.dtype()), rows) {
    for (const std::string& word : dialect.na_values)
      reads_plain_numbers_ &= !parse_cell<double>(word, dialect);
  }

  void read(const FieldTable& table) try {
    switch (values_.dtype()) {
      case DType::string:
        read_strings(table);
        break;
      case DType::boolean:
        read_numbers<bool>(table);
        break;
      case DType::int64:
        read_numbers<int64_t>(table);
        break;
      case DType::uint64:
        read_numbers<uint64_t>(table);
        break;
      case DType::float32:
        read_numbers<float>(table);
        break;
      default:
        read_numbers<double>(table);
    }
    rows_ += table.rows();
  } catch (Error& error) {
    error.add_context("column " + quote(column_.column.path()));
    throw;
  }

  Column finish() { return column_.column({{rows_}, values_.finish()}, nulls_); }

 private:
  bool is_missing(std::string_view text) const {
    return text.empty() || std::ranges::count(dialect_.na_values, text) > 0;
  }

  void read_strings(const FieldTable& table) {
    const bool may_be_missing = column_.column.may_be_missing();
    const FieldsInText fields = table.fields(column_.field);
    for (int64_t row = 0; row < fields.rows; ++row) {
      std::string_view text = fields[row];
      if (*text.data() == '"' || *text.data() == ' ')
        text = unquoted(text, table.syntax(), scratch_);
      if (may_be_missing && is_missing(text)) {
        nulls_.push_back(rows_ + row);
      } else if (text.data() == scratch_.data()) {
        values_.append_string(text);
      } else {
        copy_with_slack(reinterpret_cast<const std::byte*>(text.data()), std::ssize(text),
                        reinterpret_cast<std::byte*>(values_.extend_string(std::ssize(text))));
      }
    }
  }

  template <class T>
  void read_numbers(const FieldTable& table) {
    const FieldsInText fields = table.fields(column_.field);
    T* const out = values_.extend<T>(fields.rows);
    const size_t earlier_nulls = nulls_.size();
    std::array<uint16_t, kMostShortNumbers> others;
    for (const int64_t row : std::span(others).first(read_shortest(fields, out, others.data()))) {
      const std::string_view field = fields[row];
      if constexpr (!std::is_same_v<T, bool>) {
        if (reads_plain_numbers_ &&
            parse_short_number(field.data(), field.size(), dialect_.decimal, out[row]))
          continue;
      }
      if (!read_other(field, table.syntax(), out[row])) nulls_.push_back(rows_ + row);
    }
    leave_out(std::span(nulls_).subspan(earlier_nulls), std::span(out, fields.rows));
  }

  /// Writes the rows that it leaves to `others`, and returns their number.
  template <class T>
  int64_t read_shortest(const FieldsInText& fields, T* out, uint16_t* others) const {
    if constexpr (std::is_signed_v<T>) {
      const bool seem_long = fields[0].size() > 8 && fields[fields.rows - 1].size() > 8;
      if (reads_plain_numbers_ && !seem_long)
        return parse_short_numbers(fields, dialect_.decimal, out, others);
    }
    std::iota(others, others + fields.rows, 0);
    return fields.rows;
  }

  /// Closes the gaps of those rows among the last values.
  template <class T>
  void leave_out(std::span<const int64_t> nulls, std::span<T> last) {
    for (int64_t i = 0; i < std::ssize(nulls); ++i) {
      const int64_t end = i + 1 < std::ssize(nulls) ? nulls[i + 1] - rows_ : std::ssize(last);
      for (int64_t row = nulls[i] - rows_ + 1; row < end; ++row) last[row - i - 1] = last[row];
    }
    values_.drop_last(std::ssize(nulls));
  }

  /// False if the value is missing.
  template <class T>
  [[gnu::noinline]] bool read_other(std::string_view field, const CsvSyntax& syntax, T& out) {
    if constexpr (!std::is_same_v<T, bool>) {
      if (const auto plain = reads_plain_numbers_ && !field.empty()
                                 ? parse_number<T>(field, dialect_.decimal)
                                 : std::nullopt)
        return out = *plain, true;
    }
    const std::string_view text = stripped(unquoted(field, syntax, scratch_));
    if (is_missing(text)) return false;
    if (const std::optional<T> number = parse_cell<T>(text, dialect_)) return out = *number, true;
    const bool has_other_decimal =
        parse_number<double>(text, dialect_.decimal == '.' ? ',' : '.') &&
        !parse_number<double>(text, dialect_.decimal);
    throw data_error(
        "{} is not a valid {}{}{}", quote(text), name_of(column_.column.dtype()),
        column_.is_inferred ? ", as the first rows are; give the column's dtype in columns" : "",
        has_other_decimal ? "; decimal says whether a point or a comma marks the decimals" : "");
  }

  const CsvColumn& column_;
  const CsvDialect& dialect_;
  ArrayBuilder values_;
  bool reads_plain_numbers_ = true;  // Unless one of them stands for a missing value.
  int64_t rows_ = 0;
  std::vector<int64_t> nulls_;
  std::string scratch_;
};

}  // namespace

Columns::Leaves parse_csv(Array records, const CsvDialect& dialect, int64_t width,
                          std::span<const CsvColumn> columns, WantedFields wanted) {
  if (records.character_buffer().is_borrowed()) records = records.copy();
  std::vector<ColumnReader> readers;
  readers.reserve(columns.size());
  for (const CsvColumn& column : columns) {
    if (is_wanted(wanted, column.column.path()))
      readers.emplace_back(column, dialect, records.size());
  }
  FieldTable table(dialect.syntax, width);
  for (int64_t done = 0; done < records.size(); done += table.rows()) {
    table.fill(tile_from(records, done));
    for (ColumnReader& reader : readers) reader.read(table);
  }
  Columns::Leaves leaves;
  leaves.reserve(readers.size());
  for (ColumnReader& reader : readers) leaves.push_back(reader.finish());
  return leaves;
}

}  // namespace feedmill
