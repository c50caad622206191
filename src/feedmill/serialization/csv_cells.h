#pragma once

#include <optional>

#include "feedmill/serialization/csv_fields.h"

// What one cell of a CSV file says.

namespace feedmill {

/// How the values in a file are written.
struct CsvDialect {
  CsvSyntax syntax = {};
  char decimal = '.';
  bool knows_decimal = false;  ///< So the other of point and comma may group thousands.
  std::vector<std::string> na_values = {};  ///< Missing, like an empty field.

  bool operator==(const CsvDialect&) const = default;
};

/// A number as spreadsheets write it too. `T` is int64_t, uint64_t, float, double or bool.
template <class T>
std::optional<T> parse_cell(std::string_view text, const CsvDialect& dialect);

/// With either decimal mark.
bool could_be_number(std::string_view cell);

/// The dtype that fields are read as, on their way to `dtype`.
DType csv_dtype_for(DType dtype);

}  // namespace feedmill
