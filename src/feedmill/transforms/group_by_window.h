#pragma once

#include "feedmill/transforms/buckets.h"
#include "feedmill/transforms/row_function.h"

namespace feedmill {

struct GroupOptions {
  /// Give one of these two. The function gets a key.
  std::optional<int64_t> window_size = {};
  std::optional<RowFunction> window_size_func = {};
  int64_t max_wait = kDefaultMaxWait;  ///< After so many input rows, a window is emitted short.
  CallOptions calls = {};              ///< For `reduce_func`.
};

/// Collects the elements of each integer key into windows, and gives the elements of the dataset
/// that `reduce_func` makes of a tuple of the key and the window. `as_value` wraps its result. A
/// window that holds a failed element fails.
Transform group_by_window(const RowFunction& key_func, ElementFunction reduce_func,
                          const GroupOptions& options);

}  // namespace feedmill
