#pragma once

#include "feedmill/engine/dataset.h"
#include "feedmill/serialization/arrow_abi.h"

namespace feedmill {

struct ToArrowOptions {
  /// Whether each element is a batch of rows, and not one row. By default, whether it was batched.
  std::optional<bool> is_batched = {};
  int64_t batch_size = 1024;  ///< For elements that are rows.
  bool as_text = false;  ///< Strings are large_string, which must be UTF-8, and not large_binary.
  IteratorOptions iterator = {};
  /// Takes an iterator's next element, for callers that must do more than block.
  std::function<std::optional<Element>(Iterator&)> next = &Iterator::next;
};

/// The dataset's next epoch as a stream of record batches, which the caller must release.
ArrowArrayStream to_arrow(const Dataset& dataset, const ToArrowOptions& options = {});

}  // namespace feedmill
