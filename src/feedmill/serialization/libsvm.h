#pragma once

#include "feedmill/serialization/table_column.h"

// Lines as `label qid:7 index:value index:value # comment`.

namespace feedmill {

struct LibsvmLayout {
  std::optional<int64_t> num_features;
  DType dtype;  ///< Of labels and values: float32 or float64.
  bool has_qid = false;
  bool is_multilabel = false;  ///< The labels are a list with commas, which may be empty.

  /// Sets the two flags if the line shows them.
  void observe(std::string_view line);
  ElementSpec spec() const;
};

/// Each record's first line. Their buffer is from the pool.
Columns parse_libsvm(const Array& records, char terminator, const LibsvmLayout& layout,
                     WantedFields wanted);

}  // namespace feedmill
