#pragma once

#include "feedmill/serialization/csv_cells.h"
#include "feedmill/serialization/csv_options.h"

// How a CSV file is laid out, as its first lines show.

namespace feedmill {

using CsvRows = std::vector<std::vector<std::string>>;

struct CsvHead {
  CsvSyntax syntax;
  std::vector<std::string> names = {};  ///< "" where the header has none. Empty if the file is.
  RecordPlace data = {};                ///< Where the rows start.
};

/// Reads enough to find the delimiter and the header, and passes over nothing. Throws, naming the
/// option that settles it, if they cannot be told.
CsvHead find_csv_head(RecordReader& reader, char terminator, const CsvOptions& options);

/// The lines that are rows, with that syntax.
LineSyntax csv_lines(const CsvSyntax& syntax, const CsvOptions& options);

/// Up to `count` of the rows that the reader holds, less those that are malformed.
CsvRows sample_rows(const RecordReader& reader, const CsvHead& head, const CsvOptions& options,
                    int64_t count);

/// The column of that name or, failing that, the only one that differs from it in letter case.
std::optional<int64_t> find_column(const std::vector<std::string>& names, const std::string& name);

}  // namespace feedmill
