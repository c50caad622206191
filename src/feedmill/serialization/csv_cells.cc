#include "feedmill/serialization/csv_cells.h"

#include "feedmill/ops/strings/numbers.h"
#include "feedmill/ops/strings/utf8.h"
#include "feedmill/runtime/error.h"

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
template std::optional<uint64_t> parse_cell(std::string_view, const CsvDialect&);
template std::optional<float> parse_cell(std::string_view, const CsvDialect&);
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

}  // namespace feedmill
