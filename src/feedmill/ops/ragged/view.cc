#include "feedmill/ops/ragged/view.h"

#include "feedmill/runtime/error.h"

namespace feedmill {

void check_same_outer_shape(const RaggedView& a, const RaggedView& b, int64_t end_axis) {
  for (int64_t axis = 0; axis < end_axis; ++axis) {
    const int64_t parents = a.is_ragged(axis) || b.is_ragged(axis) ? a.node_count(axis - 1) : 1;
    for (int64_t parent = 0; parent < parents; ++parent) {
      const int64_t size = a.children(axis, parent).count;
      const int64_t other = b.children(axis, parent).count;
      if (size != other)
        throw data_error("the sizes along axis {} differ: {} and {}", axis, size, other);
    }
  }
}

}  // namespace feedmill
