#pragma once

#include "feedmill/serialization/table_column.h"

namespace feedmill {

/// A short cut for JSON lines that differ from a model line only in their numbers and strings.
/// Those are read like CSV, a column at a time. Safe from many threads.
class FlatLines {
 public:
  struct Field {
    /// It outlives this. Null for a value that is only checked.
    const TableColumn* column = nullptr;
    DType stored = DType::float64;  ///< Or int64 or string.
    size_t place = 0;               ///< Among the columns.
  };

  /// `model` is a valid object with a value of the right kind for each of `fields`.
  FlatLines(std::string_view model, std::vector<Field> fields);

  /// The wanted columns in the order of their places, or nothing if any line is another kind of
  /// line. Requires a record, in a buffer from the pool.
  std::optional<Columns::Leaves> parse(const Array& records, char terminator,
                                       WantedFields wanted) const;

 private:
  std::vector<Field> fields_;
  std::vector<std::string> prefixes_;  // What stands before each value, and a word of padding.
  int64_t string_fields_ = 0;
};

}  // namespace feedmill
