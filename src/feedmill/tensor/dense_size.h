#pragma once

#include "feedmill/runtime/limits.h"
#include "feedmill/tensor/shape.h"

namespace feedmill {

/// `element_count` for a dense value. Kernels may loop over, or allocate for, the other dimensions
/// of an empty one, so those are bounded as if each zero were a one.
inline int64_t dense_size(Dims shape) {
  if (const int64_t count = element_count(shape); count > 0) return count;
  int64_t others = 1;
  for (const int64_t size : shape) others *= std::max<int64_t>(size, 1);
  check_limit(Limit::max_array_bytes, others, "the product of an empty tensor's other dimensions");
  return 0;
}

}  // namespace feedmill
