#pragma once

#include "feedmill/engine/dataset.h"
#include "feedmill/engine/nested.h"

namespace feedmill {

struct WindowShape {
  /// From one window's start to the next; by default, its size.
  std::optional<int64_t> shift = {};
  int64_t stride = 1;  ///< From one element of a window to the next.
  bool drop_remainder = false;
};

/// Each component of an element is a dataset of that component of `size` input elements.
/// `as_dataset` gives it. A window that holds a failed element fails.
Transform window(int64_t size, const WindowShape& shape = {});

}  // namespace feedmill
