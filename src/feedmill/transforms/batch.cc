#include "feedmill/transforms/batch.h"

#include "feedmill/transforms/grouping.h"

namespace feedmill {

Transform batch(int64_t batch_size, const BatchOptions& options) {
  return [=](const Dataset& input) {
    return grouped(input,
                   {"batch", "", batch_size, options.drop_remainder, batched_spec, batched, true});
  };
}

}  // namespace feedmill
