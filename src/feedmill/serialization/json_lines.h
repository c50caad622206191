#pragma once

#include "feedmill/serialization/table_column.h"

// Lines that hold one JSON object each.

namespace feedmill {

struct JsonType;
class FlatLines;

/// Safe from many threads.
class JsonParser {
 public:
  /// `sample` tells where the lists and objects are, and the dtypes that `columns` does not give.
  JsonParser(std::span<const std::string_view> sample, const Features& columns,
             const Defaults& defaults);

  const ElementSpec& spec() const { return spec_; }
  /// Text that is equal for parsers that give equal results.
  std::string describe() const;

  /// Each record's first line. Their buffer is from the pool.
  Columns parse(const Array& records, char terminator, WantedFields wanted) const;

 private:
  std::shared_ptr<const JsonType> root_;
  ElementSpec spec_;
  std::shared_ptr<const FlatLines> flat_lines_;  // If the first line is of that kind.
};

}  // namespace feedmill
