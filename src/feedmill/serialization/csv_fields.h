#pragma once

#include <span>
#include <string>
#include <vector>

#include "feedmill/serialization/short_numbers.h"
#include "feedmill/tensor/array.h"

// Where the fields of CSV records are.

namespace feedmill {

struct CsvSyntax {
  char delimiter = ',';
  char terminator = '\n';
  bool has_quotes = true;
  bool skips_spaces = false;  ///< After each delimiter, as in "a, b".

  bool operator==(const CsvSyntax&) const = default;
};

/// The fields of one record, as they are written.
std::vector<std::string_view> split_fields(std::string_view record, const CsvSyntax& syntax);

/// What a field says. The result may point into `scratch`. Throws on text after a closing quote.
std::string_view unquoted(std::string_view field, const CsvSyntax& syntax, std::string& scratch);

struct CsvMarks;

/// The fields of one tile of records after another.
class FieldTable {
 public:
  FieldTable(const CsvSyntax& syntax, int64_t width) : syntax_(syntax), width_(width) {}

  /// Throws if a record has another number of fields, other than empty ones at its end.
  void fill(const Array& records);

  /// That of `fields`, whose quotes may have been resolved already.
  const CsvSyntax& syntax() const { return syntax_of_text_; }
  int64_t rows() const { return rows_; }
  FieldsInText fields(int64_t field) const {
    return {text_.data(), bounds_.data() + field, stride(), rows_};
  }

 private:
  int64_t stride() const { return width_ + 1; }
  // These are false unless each row has `width_` separators, of which the last is its terminator.
  bool fill_from_separators(const int64_t* starts, std::span<const uint32_t> separators);
  bool fill_without_quotes(const int64_t* starts, const CsvMarks& marks);

  CsvSyntax syntax_;
  CsvSyntax syntax_of_text_;
  int64_t width_;
  int64_t rows_ = 0;
  std::string_view text_;
  std::vector<uint32_t> bounds_;
  std::vector<char> unquoted_text_;
};

}  // namespace feedmill
