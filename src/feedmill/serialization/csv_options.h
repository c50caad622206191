#pragma once

#include "feedmill/io/lines.h"
#include "feedmill/serialization/features.h"

namespace feedmill {

/// What is left out is told from the first rows of each file.
struct CsvOptions {
  Features columns = {};  ///< Those to read, in this order; by default all.
  bool header = true;
  std::vector<std::string> column_names = {};  ///< Of all columns, in place of the header's.
  std::optional<char> field_delim = {};
  std::vector<std::string> na_values = {};  ///< Missing, like an empty field.
  Defaults defaults = {};
  std::optional<char> decimal = {};
  std::optional<int64_t> skip_rows = {};  ///< The lines above the header, or above the data.
  std::string encoding = {};
  bool use_quote_delim = true;
  int64_t max_line_bytes = kDefaultMaxLineBytes;
};

}  // namespace feedmill
