#include "feedmill/serialization/csv_parser.h"

#include "feedmill/ops/strings/numbers.h"
#include "feedmill/ops/strings/utf8.h"
#include "feedmill/serialization/tiles.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

/// With ASCII for the minus sign and the spaces of typesetters.
std::string in_ascii(std::string_view text) {
  using Pair = std::pair<std::string_view, std::string_view>;
  std::string plain(text);
  for (const auto& [typeset, typed] :
       {Pair("\u2212", "-"), Pair("\u00a0", " "), Pair("\u202f", " "), Pair("\u2009", " ")}) {
    std::string replaced;
    std::string_view rest = plain;
    for (size_t at = 0; (at = rest.find(typeset)) != std::string_view::npos;
         rest.remove_prefix(at + typeset.size()))
      replaced.append(rest.substr(0, at)).append(typed);
    plain = replaced.append(rest);
  }
  return plain;
}

/// "1,234,567.8" as "1234567.8". Nothing unless the groups have three digits each.
std::optional<std::string> ungrouped(std::string_view text, char separator) {
  const size_t first = text.find_first_not_of("+-");
  size_t at = text.find(separator);
  if (at == std::string_view::npos || at - first - 1 >= 3 || text[first] == '0')
    return std::nullopt;
  std::string digits(text.substr(0, at));
  if (digits.find_first_not_of("0123456789", first) != std::string::npos) return std::nullopt;
  for (; at < text.size() && text[at] == separator; at += 4) {
    if (std::min(text.find_first_not_of("0123456789", at + 1), text.size()) != at + 4)
      return std::nullopt;
    digits += text.substr(at + 1, 3);
  }
  return digits.append(text.substr(at));
}

std::optional<bool> parse_bool(std::string_view text) {
  const std::string word = ascii_lower(std::string(text.substr(0, 6)));
  if (word == "true" || word == "1") return true;
  return word == "false" || word == "0" ? std::optional(false) : std::nullopt;
}

/// Reads one column of tile after tile.
class ColumnReader {
 public:
  ColumnReader(const CsvColumn& column, const CsvDialect& dialect, int64_t rows)
      : column_(column), dialect_(dialect), values_(csv_dtype_for(column.column.dtype()), rows) {
    for (const std::string& word : dialect.na_values)
      reads_short_numbers_ &= !parse_cell<double>(word, dialect);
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
    const uint32_t* bounds = table.bounds(column_.field);
    for (int64_t row = 0; row < table.rows(); ++row, bounds += table.stride()) {
      std::string_view text(table.text() + (bounds[0] + 1), bounds[1] - bounds[0] - 1);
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
    const int64_t rows = table.rows();
    T* out = values_.extend<T>(rows);
    T* const end = out + rows;
    const char* const text = table.text();
    const int64_t stride = table.stride();
    const char decimal = dialect_.decimal;
    const bool reads_short_numbers = reads_short_numbers_;
    const uint32_t* bounds = table.bounds(column_.field);
    for (int64_t row = 0; row < rows; ++row, bounds += stride) {
      const uint32_t begin = bounds[0] + 1;
      const uint32_t length = bounds[1] - begin;
      bool is_short = false;
      if constexpr (!std::is_same_v<T, bool>)
        is_short = reads_short_numbers && parse_short_number(text + begin, length, decimal, *out);
      if (is_short || read_other({text + begin, length}, table.syntax(), row, *out)) [[likely]]
        ++out;
    }
    values_.drop_last(end - out);
  }

  /// False if the value is missing.
  template <class T>
  [[gnu::noinline]] bool read_other(std::string_view field, const CsvSyntax& syntax, int64_t row,
                                    T& out) {
    if constexpr (!std::is_same_v<T, bool>) {
      if (const auto plain = reads_short_numbers_ && !field.empty()
                                 ? parse_number<T>(field, dialect_.decimal)
                                 : std::nullopt)
        return out = *plain, true;
    }
    const std::string_view text = stripped(unquoted(field, syntax, scratch_));
    if (is_missing(text)) return nulls_.push_back(rows_ + row), false;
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
  bool reads_short_numbers_ = true;
  int64_t rows_ = 0;
  std::vector<int64_t> nulls_;
  std::string scratch_;
};

}  // namespace

template <class T>
std::optional<T> parse_cell(std::string_view text, const CsvDialect& dialect) {
  if constexpr (std::is_same_v<T, bool>) {
    return parse_bool(text);
  } else {
    if (const std::optional<T> number = parse_number<T>(text, dialect.decimal)) return number;
    if (!is_ascii(text) && in_ascii(text) != text) return parse_cell<T>(in_ascii(text), dialect);
    const char other_mark = dialect.decimal == '.' ? ',' : '.';
    for (const char separator : {' ', '\'', dialect.knows_decimal ? other_mark : ' '}) {
      if (const auto digits = ungrouped(text, separator))
        return parse_cell<T>(*digits, {.decimal = dialect.decimal});
    }
    // An integer column with gaps comes out of pandas as "3.0".
    const size_t last = text.find_last_not_of('0');
    const bool has_zero_decimals = last != std::string_view::npos &&
                                   text[last] == dialect.decimal &&
                                   (dialect.knows_decimal || text.size() - last != 4);
    return std::is_integral_v<T> && has_zero_decimals ? parse_number<T>(text.substr(0, last))
                                                      : std::nullopt;
  }
}

template std::optional<int64_t> parse_cell(std::string_view, const CsvDialect&);
template std::optional<double> parse_cell(std::string_view, const CsvDialect&);
template std::optional<bool> parse_cell(std::string_view, const CsvDialect&);

bool could_be_number(std::string_view cell) {
  return parse_cell<double>(cell, {.decimal = '.', .knows_decimal = true}) ||
         parse_cell<double>(cell, {.decimal = ',', .knows_decimal = true});
}

DType csv_dtype_for(DType dtype) {
  if (is_complex(dtype) || dtype == DType::variant)
    throw type_error("text cannot be read as {}", name_of(dtype));
  if (is_half(dtype)) return DType::float32;
  return is_integer(dtype) && dtype != DType::uint64 ? DType::int64 : dtype;
}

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
