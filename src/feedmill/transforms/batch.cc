#include "feedmill/transforms/batch.h"

#include "feedmill/ops/array/stack.h"
#include "feedmill/transforms/grouping.h"

namespace feedmill {

Transform batch(int64_t batch_size, const BatchOptions& options) {
  const auto spec = [](const ElementSpec& input, int64_t size) {
    return input.map([&](const Spec& leaf) { return stacked_spec(leaf, size); });
  };
  const auto combine = [](const Columns& rows, const Layout& groups) {
    return rows.map_named([&](const Column& column, size_t) { return stack_rows(column, groups); });
  };
  return [=](const Dataset& input) {
    return grouped(input, {"batch", "", batch_size, options.drop_remainder, spec, combine, true});
  };
}

}  // namespace feedmill
