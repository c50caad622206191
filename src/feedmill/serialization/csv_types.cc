#include "feedmill/serialization/csv_types.h"

#include "feedmill/ops/strings/ascii.h"

namespace feedmill {
namespace {

/// A cell that is a number with one decimal mark only, or with both and then another number.
struct Witnesses {
  void add(const std::string& cell) {
    if (cell.find_first_of(".,") == std::string::npos) return;
    const bool with_point =
        parse_cell<double>(cell, {.decimal = '.', .knows_decimal = true}).has_value();
    const bool with_comma =
        parse_cell<double>(cell, {.decimal = ',', .knows_decimal = true}).has_value();
    if (with_point != with_comma) (with_point ? point : comma) = cell;
    if (with_point && with_comma && (either.empty() || cell.contains(','))) either = cell;
  }

  std::string point;
  std::string comma;
  std::string either;
};

bool is_na_word(const std::string& cell) {
  constexpr std::array<std::string_view, 12> kWords = {
      "na", "n/a", "n.a.", "#n/a", "<na>", "null", "none", "nil", "\\n", "-", "?", "."};
  const bool is_spreadsheet_error =
      cell.starts_with('#') && cell.size() <= 8 && (cell.ends_with('!') || cell.ends_with('?'));
  if (is_spreadsheet_error) return true;
  return cell.size() <= 4 && std::ranges::count(kWords, ascii_lower(cell)) > 0;
}

/// Such as "$5", "12 %", and the "(3)" or "3-" of bookkeepers.
bool is_decorated_number(std::string_view cell) {
  constexpr std::string_view kSigns = "$%()- \u20ac\u00a3\u00a5\u00a0";
  const size_t first = cell.find_first_not_of(kSigns);
  return first != std::string_view::npos &&
         could_be_number(cell.substr(first, cell.find_last_not_of(kSigns) + 1 - first));
}

}  // namespace

CsvDialect find_dialect(const CsvSyntax& syntax, const CsvRows& sample,
                        std::span<const SampledColumn> columns, const CsvOptions& options,
                        const std::optional<CsvDialect>& usual) {
  CsvDialect dialect{syntax, options.decimal.value_or('.'), true, options.na_values};
  if (options.decimal) return dialect;
  // Between commas, "1,2" in quotes is as likely a list.
  const bool commas_separate = syntax.delimiter == ',';
  Witnesses seen;
  bool has_declared_comma = false;
  for (const SampledColumn& column : columns) {
    if (commas_separate && !seen.point.empty()) break;
    const auto is_text = [&](const auto& row) {
      const std::string& cell = row[column.field];
      return !cell.empty() && !is_na_word(cell) &&
             std::ranges::count(options.na_values, cell) == 0 && !could_be_number(cell);
    };
    if (column.dtype ? column.dtype == DType::string : std::ranges::any_of(sample, is_text))
      continue;
    const std::string before = std::exchange(seen.comma, "");
    for (const auto& row : sample) seen.add(row[column.field]);
    has_declared_comma |= column.dtype && !seen.comma.empty();
    if (seen.comma.empty()) seen.comma = before;
  }

  if (!seen.point.empty() && (seen.comma.empty() || commas_separate)) return dialect;
  if (!seen.point.empty())
    throw data_error("the numbers {} and {} have different decimal marks; give decimal",
                     quote(seen.point), quote(seen.comma));
  if (!seen.comma.empty() && commas_separate && !has_declared_comma)
    throw data_error(R"({} could be a number or text; give decimal="," or decimal=".")",
                     quote(seen.comma));
  if (!seen.comma.empty()) return {syntax, ',', true, options.na_values};
  if (usual && usual->syntax.delimiter == syntax.delimiter && usual->knows_decimal)
    return {syntax, usual->decimal, true, options.na_values};
  if (seen.either.contains(',') || (!seen.either.empty() && syntax.delimiter == ';')) {
    throw data_error(
        R"(the mark in {} could stand before decimals or between thousands; give decimal="." or decimal=",")",
        quote(seen.either));
  }
  dialect.knows_decimal = false;
  return dialect;
}

void DTypeSurvey::add(const std::string& cell, const CsvDialect& dialect) {
  const std::string_view digits =
      std::string_view(cell).substr(cell.starts_with('-') || cell.starts_with('+') ? 1 : 0);
  const bool is_whole =
      digits.find_first_of(dialect.decimal == '.' ? ".eEnN" : ",eEnN") == std::string_view::npos;
  if (cell.empty() || std::ranges::count(dialect.na_values, cell) > 0) {
    ++gaps_;
  } else if (is_na_word(cell)) {
    na_word_ = cell;
  } else if (!parse_cell<double>(cell, dialect)) {
    if (texts_ == 0 && !could_be_number(cell) && is_decorated_number(cell)) {
      decorated_ = cell;
    } else {
      ++(parse_cell<bool>(cell, dialect) ? bools_ : texts_);
    }
  } else if (!is_whole) {
    ++reals_;
  } else if (digits.size() > 1 && digits[0] == '0') {
    ++texts_;  // A code such as 007 would lose its zeros.
  } else {
    const std::optional<int64_t> number = parse_cell<int64_t>(cell, dialect);
    ++(number ? integers_ : huge_integers_);
    has_long_integers_ |= !number || *number > int64_t{1} << 53 || *number < -(int64_t{1} << 53);
  }
}

DType DTypeSurvey::dtype(const Value* fill) const {
  const int64_t numbers = integers_ + huge_integers_ + reals_;
  if (texts_ > 0 || (bools_ > 0 && numbers > 0) || (huge_integers_ > 0 && reals_ == 0))
    return DType::string;
  if (!decorated_.empty())
    throw data_error(
        "{} is a number with a sign or unit; give the column's dtype as string in columns",
        quote(decorated_));
  if (numbers + bools_ == 0)
    return fill != nullptr && na_word_.empty() ? fill->dtype() : DType::string;
  if (!na_word_.empty())
    throw data_error(
        "{0} stands among other values; give na_value={0} if it marks a missing one, or else the "
        "column's dtype in columns",
        quote(na_word_));
  if (bools_ > 0) return DType::boolean;
  // Gaps without a default become NaN.
  const bool needs_floats = fill != nullptr ? is_floating(fill->dtype()) : gaps_ > 0;
  return reals_ > 0 || (needs_floats && !has_long_integers_) ? DType::float64 : DType::int64;
}

}  // namespace feedmill
