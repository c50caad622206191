#pragma once

#include "feedmill/serialization/arrow_stream.h"
#include "feedmill/serialization/table_column.h"

namespace feedmill {

/// Makes columns of Arrow's arrays. A struct is a dict, a list is ragged, a null list is an empty
/// one, and any other null takes its default. Numbers without nulls are not copied. Safe from many
/// threads.
class ArrowImporter {
 public:
  /// `columns` chooses among the fields of a struct.
  ArrowImporter(const ArrowSchema& schema, const Features& columns, const Defaults& defaults);

  const ElementSpec& spec() const { return spec_; }
  /// Text that is equal for importers that give equal results.
  std::string describe() const;

  /// The rows [first, first + count). The batch needs only the wanted fields, in any order.
  Columns import(const ArrowBatch& batch, int64_t first, int64_t count, WantedFields wanted) const;

 private:
  Nest<TableColumn> columns_;
  ElementSpec spec_;
};

}  // namespace feedmill
