#pragma once

#include "feedmill/transforms/buckets.h"
#include "feedmill/transforms/row_function.h"

// Operators that make datasets of elements. A window that holds a failed element fails.
namespace feedmill {

struct WindowShape {
  std::optional<int64_t> shift =
      {};              ///< From one window's start to the next; by default, its size.
  int64_t stride = 1;  ///< From one element of a window to the next.
  bool drop_remainder = false;
};

/// Each component of an element is a dataset of that component of `size` input elements.
/// `as_dataset` gives it.
Transform window(int64_t size, const WindowShape& shape = {});

struct GroupOptions {
  /// Give one of these two. The function gets a key.
  std::optional<int64_t> window_size = {};
  std::optional<RowFunction> window_size_func = {};
  int64_t max_wait = kDefaultMaxWait;  ///< After so many input rows, a window is emitted short.
  CallOptions calls = {};              ///< For `reduce_func`.
};

/// Collects the elements of each integer key into windows, and gives the elements of the dataset
/// that `reduce_func` makes of a tuple of the key and the window. `as_value` wraps its result.
Transform group_by_window(const RowFunction& key_func, ElementFunction reduce_func,
                          const GroupOptions& options);

}  // namespace feedmill
