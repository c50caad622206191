#pragma once

#include "feedmill/serialization/csv_cells.h"
#include "feedmill/serialization/table_column.h"

// The columns of CSV records.

namespace feedmill {

struct CsvColumn {
  TableColumn column;
  int64_t field;
  bool is_inferred = false;
};

/// Each record's `width` fields as those columns, leaving out the ones that are not wanted. Strings
/// are not checked to be UTF-8.
Columns::Leaves parse_csv(Array records, const CsvDialect& dialect, int64_t width,
                          std::span<const CsvColumn> columns, WantedFields wanted);

}  // namespace feedmill
